"""The executor that extraction and trials run on."""

import functools
import gc
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import loky
import psutil

from dasuite.errors import InputError

T = TypeVar("T")

# A worker's environment says "cpu" or "gpu" under this name.
ROLE = "DASUITE_WORKER"

_BYTES_A_WORKER = 1.5 * 2**30
_DEVICES = "dasuite.methods.neural.devices"
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class WorkerDied(RuntimeError):
    """The process that ran a job ended without an answer."""


@dataclass(frozen=True)
class Shared(Generic[T]):
    """A handle on data that each worker loads once, however many jobs use it."""

    path: Path

    def get(self) -> T:
        return _load_shared(self.path)


@dataclass
class _Job:
    call: Callable[[], Any]
    tag: Any
    suspect: bool = False


class Workers:
    """A pool of single-threaded processes, so that their number changes no result."""

    def __init__(self, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"workers must be 1 or more, got {count}.")
        fit_in_memory = int(psutil.virtual_memory().available // _BYTES_A_WORKER)
        self.count = count or max(1, min(loky.cpu_count(), fit_in_memory))
        self._asked, self._role = count, "cpu"
        self._folder = Path(tempfile.mkdtemp(prefix="dasuite-"))
        self._pool: ProcessPoolExecutor | None = None
        self._waiting: deque[_Job] = deque()
        self._running: dict[Future[Any], _Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def warm_up(self, module: str) -> None:
        """Have a worker import `module` while the driver does its own start-up."""
        self._started().submit(_import, module)

    def use_gpus(self) -> None:
        """Where there are GPUs, go on with a worker each. Call it while no job is queued."""
        if self._role == "cpu" and (gpus := self.run(Remote(_DEVICES, "gpu_count"))):
            self._stop()
            self._role, self.count = "gpu", self._asked or gpus

    def share(self, data: T) -> Shared[T]:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            pickle.dump(data, file, pickle.HIGHEST_PROTOCOL)
        return Shared(Path(file.name))

    def submit(
        self, tag: Any, function: Callable[..., Any], *args: Any, first: bool = False
    ) -> None:
        """Queue a job, last or `first`. `results` gives its answer beside `tag`."""
        job = _Job(functools.partial(function, *args), tag)
        self._waiting.insert(0 if first else len(self._waiting), job)
        self._fill()

    def results(self) -> Iterator[tuple[Any, Any]]:
        """Yield `(tag, answer)` as jobs end, those submitted meanwhile included.

        When a worker dies, the jobs then running are run again one at a time. The answer of one
        that kills its worker again is a `WorkerDied`.
        """
        while self._waiting or self._running:
            self._fill()
            done, _ = wait(self._running, return_when=FIRST_COMPLETED)
            for future in done:
                if not isinstance(future.exception(), BrokenExecutor):
                    yield self._running.pop(future).tag, future.result()
            if any(future in self._running for future in done):
                lost = list(self._running.values())
                self._stop()
                for job in reversed(lost):
                    if job.suspect:
                        yield job.tag, WorkerDied("its worker died twice; memory may have run out")
                    else:
                        self._waiting.appendleft(_Job(job.call, job.tag, suspect=True))

    def run(self, function: Callable[..., T], *args: Any) -> T:
        """Run one job while no other is queued."""
        self.submit(None, function, *args)
        [(_, answer)] = self.results()
        if isinstance(answer, WorkerDied):
            raise answer
        return answer

    def _fill(self) -> None:
        # A short queue keeps workers busy while the driver records, and bounds unread answers.
        while self._waiting and len(self._running) < 3 * self.count:
            job = self._waiting[0]
            if self._running and any(j.suspect for j in (job, *self._running.values())):
                return
            try:
                future = self._started().submit(job.call)
            except BrokenExecutor as error:
                future = Future()
                future.set_exception(error)
            self._running[future] = self._waiting.popleft()

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            # loky's processes start fresh without importing the user's script again, so an
            # unguarded script or a notebook works.
            self._pool = ProcessPoolExecutor(
                self.count,
                loky.backend.get_context("loky"),
                initializer=_prepare_worker,
                initargs=(os.getpid(), self._folder, self._role),
            )
        return self._pool

    def _stop(self) -> None:
        if self._pool is not None:
            # Workers hold nothing of value, and a trial may run for minutes.
            for process in list(self._pool._processes.values()):
                process.terminate()
            self._pool.shutdown(cancel_futures=True)
        self._pool = None
        self._running.clear()


@dataclass(frozen=True)
class Remote:
    """A function by name, so that the driver need not import what only workers use."""

    module: str
    name: str

    def __call__(self, *args: Any) -> Any:
        return getattr(import_module(self.module), self.name)(*args)


def _import(module: str) -> None:
    import_module(module)


@functools.lru_cache(maxsize=4)
def _load_shared(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def collect_garbage_rarely() -> None:
    """For our own processes. By default a fifth of their start-up goes to needless collections."""
    gc.set_threshold(50_000, 5, 5)


def _prepare_worker(driver_pid: int, folder: Path, role: str) -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1") | {ROLE: role})
    collect_garbage_rarely()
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
