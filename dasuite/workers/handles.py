"""What passes between the driver and its workers."""

import functools
import gc
import mmap
import os
import pickle
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import cloudpickle

T = TypeVar("T")

ROLE = "DASUITE_WORKER"  # a worker's environment says "cpu" or "gpu" under this name
_ALIGNMENT = 64
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class WorkerDied(ChildProcessError):
    """The process that ran a job ended without an answer."""

    def __init__(self, cause: str = "its worker died repeatedly; memory may have run out") -> None:
        super().__init__(cause)


@dataclass(frozen=True)
class Remote:
    """A function by name, so that the driver need not import what only workers use."""

    module: str
    name: str

    def __call__(self, *args: Any) -> Any:
        return getattr(import_module(self.module), self.name)(*args)


@dataclass(frozen=True)
class Shared(Generic[T]):
    """A handle on data that each worker loads once, however many jobs use it."""

    key: str

    def get(self) -> T:
        return load(self)

    def file(self) -> Path:
        return Path(self.key)


@functools.lru_cache(maxsize=6)
def load(shared: Shared[Any]) -> Any:
    """Arrays are mapped, so that the workers of one machine hold them once between them."""
    with shared.file().open("rb") as file:
        pickled, sizes = pickle.load(file)
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        start, buffers = file.tell(), []
    for size in sizes:
        start += -start % _ALIGNMENT
        buffers.append(mapped[start : start + size])
        start += size
    return pickle.loads(pickled, buffers=buffers)


def dump(data: Any, file: IO[bytes]) -> None:
    """What `Shared` reads: a pickle, and then its arrays' own bytes."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = cloudpickle.dumps(data, 5, buffer_callback=buffers.append)
    pickle.dump((pickled, [buffer.raw().nbytes for buffer in buffers]), file)
    for buffer in buffers:
        file.write(bytes(-file.tell() % _ALIGNMENT))
        file.write(buffer.raw())


def load_module(module: str) -> None:
    import_module(module)


def become_worker(role: str) -> None:
    """One thread, so that neither the number of workers nor of cores changes a result."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1") | {ROLE: role})
    collect_garbage_rarely()


def collect_garbage_rarely() -> None:
    """For our own processes. By default a fifth of their start-up goes to needless collections."""
    gc.set_threshold(50_000, 5, 5)
