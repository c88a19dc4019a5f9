"""Workers as processes on this machine."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import loky
import psutil

from dasuite.workers.handles import Shared, become_worker, dump

T = TypeVar("T")

_BYTES_A_WORKER = 1.5 * 2**30
_MOST_WORKERS = 61  # Windows's limit, and more than one driver can feed


class Pool:
    def __init__(self, count: int | None) -> None:
        fit_in_memory = int(psutil.virtual_memory().available // _BYTES_A_WORKER)
        self.count = count or max(1, min(loky.cpu_count(), fit_in_memory, _MOST_WORKERS))
        self._asked, self._role = count, "cpu"
        self._folder = Path(tempfile.mkdtemp(prefix="dasuite-"))
        self._processes: ProcessPoolExecutor | None = None

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        if self._processes is None:
            # loky's processes start fresh, on every system, and without importing the user's
            # script again. So an unguarded script or a notebook works.
            self._processes = ProcessPoolExecutor(
                self.count,
                loky.backend.get_context("loky"),
                initializer=_prepare_worker,
                initargs=(os.getpid(), self._folder, self._role),
            )
        try:
            return self._processes.submit(call)
        except BrokenExecutor as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def share(self, data: T) -> Shared[T]:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            dump(data, file)
        return Shared(file.name)

    def use_gpus(self, count: Callable[[], int]) -> None:
        """Where there are GPUs, go on with one worker each."""
        if self._role == "cpu" and (gpus := count()):
            self.restart()
            self._role, self.count = "gpu", self._asked or gpus

    def restart(self) -> None:
        if self._processes is not None:
            # Workers hold nothing of value, and a trial may run for minutes.
            for process in list(self._processes._processes.values()):
                process.terminate()
            self._processes.shutdown(cancel_futures=True)
        self._processes = None

    def close(self) -> None:
        self.restart()
        shutil.rmtree(self._folder, ignore_errors=True)


def _prepare_worker(driver_pid: int, folder: Path, role: str) -> None:
    become_worker(role)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_driver, args=(driver_pid, folder), daemon=True).start()


def _end_with_driver(driver_pid: int, folder: Path) -> None:
    try:
        driver = psutil.Process(driver_pid)
        while driver.is_running() and driver.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    except psutil.NoSuchProcess:
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
