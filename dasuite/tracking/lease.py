"""Allowing one driver for each sweep: by a file lock on one machine, and a heartbeat on many."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator

import filelock
import psutil

from dasuite.errors import InputError
from dasuite.tracking.connection import Connection

DRIVER = "dasuite.driver"
_SECONDS_BETWEEN_BEATS, _SECONDS_TO_LAPSE = 20, 120


@contextlib.contextmanager
def locked(connection: Connection, sweep: str) -> Iterator[None]:
    try:
        lock = connection.lock(f"sweep {sweep}").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"The sweep {sweep!r} is already running in this store.") from None
    with lock:
        yield


@contextlib.contextmanager
def leased(connection: Connection, experiment: str) -> Iterator[None]:
    """Keep other machines' drivers out. Call it inside `locked`, which keeps out this machine's."""
    if connection.location.folder:
        yield
        return
    client, ended = connection.client, threading.Event()
    this_driver = f"{psutil.Process().username()}@{socket.gethostname()}"

    def refuse_another() -> None:
        sweep = client.get_experiment(experiment)
        beat, _, holder = sweep.tags.get(DRIVER, "0").partition(" ")
        if holder != this_driver and time.time() - float(beat) < _SECONDS_TO_LAPSE:
            raise InputError(
                f"The sweep {sweep.name!r} is already running, as {holder}. If that has crashed, "
                f"try again in {_SECONDS_TO_LAPSE // 60} minutes."
            )

    def beat() -> None:
        client.set_experiment_tag(experiment, DRIVER, f"{time.time():.0f} {this_driver}")

    def keep_beating() -> None:
        while not ended.wait(_SECONDS_BETWEEN_BEATS):
            with contextlib.suppress(OSError):
                beat()

    refuse_another()
    beat()
    refuse_another()  # Another may have begun at the same moment.
    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with contextlib.suppress(OSError):  # The lease then lapses by itself.
            if connection.answers():
                client.set_experiment_tag(experiment, DRIVER, "0")
