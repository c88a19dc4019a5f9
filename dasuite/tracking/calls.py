"""Calls to MLflow that Ctrl-C does not cut in two, and that outlast a server's restart."""

import contextlib
import itertools
import re
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import requests
from mlflow import MlflowClient, MlflowException
from sqlalchemy.exc import SQLAlchemyError

from dasuite.console import Reporter
from dasuite.tracking.location import Location

T = TypeVar("T")

_SECONDS_TO_WAIT, _SECONDS_TO_WAIT_IN_CLEAN_UP, _LONGEST_PAUSE = 8 * 60, 2, 10
# A repeat fails in this way if the first request was carried out and only its answer was lost.
_ALREADY_DONE = {"create_experiment": "RESOURCE_ALREADY_EXISTS"} | dict.fromkeys(
    ["delete_experiment", "restore_experiment", "delete_tag", "delete_experiment_tag"],
    "RESOURCE_DOES_NOT_EXIST",
)
# `MLFLOW_ENABLE_ASYNC_LOGGING` would let a run be marked finished before these have landed.
_MAY_BE_PUT_OFF = {"log_batch", "log_metric", "log_param", "set_tag"}


class StoreError(OSError):
    """The store could not be read or written."""


class GuardedClient:
    """An `MlflowClient` whose methods run through `guarded`."""

    def __init__(self, client: MlflowClient, location: Location) -> None:
        self._client, self._location = client, location

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def method(*args: Any, **options: Any) -> Any:
            attempts = itertools.count()
            if name in _MAY_BE_PUT_OFF:
                options["synchronous"] = True

            def attempt() -> Any:
                is_repeat = next(attempts) > 0
                try:
                    return getattr(self._client, name)(*args, **options)
                except MlflowException as error:
                    if not (is_repeat and error.error_code == _ALREADY_DONE.get(name)):
                        raise
                if name != "create_experiment":
                    return None
                created = self._client.get_experiment_by_name(options.get("name") or args[0])
                return created and created.experiment_id

            return guarded(attempt, self._location)

        return method


def guarded(call: Callable[[], T], location: Location) -> T:
    """Run `call`, which uses the store at `location` and must be harmless to repeat."""
    with explained(location):
        if location.is_server:
            return _repeated(call, location)
        with _signals_held() if location.database else contextlib.nullcontext():
            return call()


@contextlib.contextmanager
def explained(location: Location) -> Iterator[None]:
    """Turn any failure of the store into a `StoreError` that names it."""
    try:
        yield
    except ModuleNotFoundError as error:  # MLflow comes without the clients of S3 and the like.
        raise StoreError(
            f"The store at {location} needs the Python module {error.name!r} to reach its database "
            "or its files. Install that (for S3, `pip install boto3`), and run the same command."
        ) from error
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        cause = re.sub(r"://\S*@", "://", str(error)).partition("\n")[0][:500]
        raise StoreError(
            f"The store at {location} failed: {cause}\nFinished trials are kept. Once that is "
            "mended, the same command goes on."
        ) from error


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM, since a transaction that is cut off keeps SQLite locked."""
    caught: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    try:
        with contextlib.ExitStack() as on_exit:
            for number in (signal.SIGINT, signal.SIGTERM):
                if on_main_thread and callable(handler := signal.getsignal(number)):
                    on_exit.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: caught.append(number))
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])


def _repeated(call: Callable[[], T], location: Location) -> T:
    """Retry after a transient failure. MLflow retries neither a write nor a cut-off download."""
    stopping = isinstance(sys.exception(), KeyboardInterrupt | StoreError)
    deadline = time.monotonic() + (_SECONDS_TO_WAIT_IN_CLEAN_UP if stopping else _SECONDS_TO_WAIT)
    failures = 0
    while True:
        try:
            return call()
        except KeyboardInterrupt:
            time.sleep(1)  # Clean-up must see the run that the server may still be creating.
            raise
        except (MlflowException, requests.RequestException) as error:
            if not _is_transient(error, failures) or time.monotonic() > deadline:
                raise
        time.sleep(min(0.1 * 2**failures, _LONGEST_PAUSE))
        if (failures := failures + 1) == 5:
            Reporter().say(f"Waiting for the server at {location} to come back.")


def _is_transient(error: MlflowException | requests.RequestException, failures: int) -> bool:
    if isinstance(error, requests.RequestException):
        status = 503 if error.response is None else error.response.status_code
    elif error.error_code == "BAD_REQUEST":
        return not failures  # The server may say this when its database ends in mid-request.
    else:
        status = error.get_http_status_code()
    return (status >= 500 or status in (408, 429)) and "CERTIFICATE_VERIFY" not in str(error)
