"""Workers on a Dask cluster. They need dasuite installed, and no access to the store."""

import contextlib
import functools
import io
import itertools
import logging
import shutil
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, TypeVar

import distributed
from threadpoolctl import threadpool_limits

import dasuite
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.workers.handles import Shared, WorkerDied, become_worker, dump

T = TypeVar("T")

_PREFIX = "dasuite"  # Shared data is named `dasuite/<client id>/<number>`.
_SECONDS_BETWEEN_COUNTS = 5
_one_job_at_a_time = threading.Lock()


class Cluster:
    """Runs jobs on the workers of the Dask scheduler at `address`."""

    def __init__(self, address: str, reporter: Reporter) -> None:
        self._address, self._numbers = address, itertools.count()
        # We report failures in one line, where Dask would log pages of tracebacks.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, set_as_default=False, timeout=15)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._counted: tuple[float, list[int]] = -float("inf"), []
        self._remove_shared_data()
        if not self._threads():
            reporter.say(f"Waiting for workers to join {address}.")
        elif max(self._threads()) > 1:
            reporter.say("A worker process runs one job at a time. Start them with --nthreads 1.")

    @property
    def count(self) -> int:
        """The number of workers at present. They may come and go, as under SLURM."""
        return max(1, len(self._threads()))

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        answer: Future[Any] = Future()

        def receive(task: distributed.Future) -> None:
            try:
                answer.set_result(task.result())
            except distributed.KilledWorker:  # Dask has tried it on several workers by now.
                answer.set_result(WorkerDied())
            except BaseException as error:
                answer.set_exception(error if task.status == "error" else self._lost())

        with self._connected() as client:
            task = client.submit(_work, call, dasuite.__version__, pure=False)
        task.add_done_callback(receive)
        return answer

    def share(self, data: T) -> Shared[T]:
        """Publish data on the scheduler, where it outlives any worker and reaches new ones."""
        dump(data, file := io.BytesIO())
        name = f"{_PREFIX}/{self._client.id}/{next(self._numbers)}"
        with self._connected() as client:
            client.publish_dataset(file.getvalue(), name=name)
        return _Published(name)

    def use_gpus(self, count: Callable[[], int]) -> None:
        """A cluster's worker always uses the GPU that it was given."""

    def close(self) -> None:
        with contextlib.suppress(OSError), self._connected():
            self._remove_shared_data()
        self._client.close()

    def _threads(self) -> list[int]:
        if time.monotonic() - self._counted[0] > _SECONDS_BETWEEN_COUNTS:
            with self._connected() as client:
                self._counted = time.monotonic(), list(client.nthreads().values())
        return self._counted[1]

    def _remove_shared_data(self) -> None:
        """Remove this driver's data from the cluster, and any that a killed driver has left."""
        # The names are listed first, so that a driver that connects meanwhile keeps its data.
        names = [str(name).split("/") for name in self._client.list_datasets()]
        try:
            others = set(self._client.run_on_scheduler(_client_ids)) - {self._client.id}
        except (ImportError, RuntimeError) as error:
            raise InputError(f"The scheduler at {self._address} needs dasuite: {error}") from error
        for name in names:
            if len(name) == 3 and name[0] == _PREFIX and name[1] not in others:
                self._client.unpublish_dataset("/".join(name))
        self._client.run(_clear_worker, others, on_error="ignore")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[distributed.Client]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield self._client
        except (OSError, RuntimeError, CancelledError) as error:
            raise self._lost() from error

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"The Dask scheduler at {self._address} was lost. Finished work is kept."
        )


class _Published(Shared[T]):
    """Data on the scheduler, which a worker copies to its own disk when it first needs it."""

    def file(self) -> Path:
        path = Path(distributed.get_worker().local_directory, self.key)
        if not path.exists():
            content = distributed.get_client().get_dataset(self.key)
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := path.with_suffix(".draft")).write_bytes(content)
            draft.replace(path)
        return path


def _work(call: Callable[[], T], version: str) -> T:
    if version != dasuite.__version__:
        raise InputError(f"A worker has dasuite {dasuite.__version__}, and the driver {version}.")
    # The cache, the reused figures and the traced training loops are not thread-safe.
    with _one_job_at_a_time:
        _become_worker_once()
        return call()


@functools.cache
def _become_worker_once() -> None:
    become_worker("gpu")
    threadpool_limits(1)  # Dask has loaded NumPy already, so the environment comes too late.


def _client_ids(dask_scheduler: distributed.Scheduler) -> list[str]:
    return list(dask_scheduler.clients)


def _clear_worker(kept: Collection[str], dask_worker: distributed.Worker) -> None:
    for folder in Path(dask_worker.local_directory, _PREFIX).glob("*"):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)
