"""One queue of jobs, whether this process, a pool or a Dask cluster runs them."""

import functools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dasuite.console import Reporter
from dasuite.errors import InputError, require_extra
from dasuite.workers.handles import Shared, WorkerDied, load_module
from dasuite.workers.pool import InProcess, Pool

if TYPE_CHECKING:
    from dasuite.workers.cluster import Cluster

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 2  # Workers may have joined a cluster meanwhile.
# A short queue keeps workers busy while the driver records, and bounds the unread answers.
_JOBS_A_WORKER = 3


@dataclass
class _Job:
    call: Callable[[], Any]
    tag: Any
    has_crashed: bool = False


class Workers:
    """A queue of jobs, and the single-threaded processes that run them.

    Jobs, their answers and shared data travel by cloudpickle.

    Parameters
    ----------
    count : int, optional
        The number of processes on this machine, by default one a core. With 0, jobs run in this
        process, where a debugger can follow them.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 0:
            raise InputError(f"workers must be 0 or more, got {count}.")
        if count is not None and scheduler:
            raise InputError("Give workers or a scheduler, not both: a cluster has its own.")
        self._executor: InProcess | Cluster = (
            _cluster(scheduler) if scheduler else InProcess() if count == 0 else Pool(count)
        )
        self._waiting: deque[_Job] = deque()
        self._running: dict[Future[Any], _Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()

    @property
    def count(self) -> int:
        return self._executor.count

    @property
    def has_room(self) -> bool:
        """Whether it takes more jobs to keep the workers busy."""
        return len(self._waiting) + len(self._running) < _JOBS_A_WORKER * self.count

    def warm_up(self, module: str, most: int = 1) -> None:
        """Have workers import `module` while the driver is still starting."""
        for _ in range(min(most, self.count)):
            self._executor.submit(functools.partial(load_module, module))

    def use_gpus(self, count_gpus: Callable[[], int]) -> None:
        """Move the workers to the GPUs, if there are any. Call it while no job is queued."""
        self._executor.use_gpus(lambda: self.run(count_gpus))

    @contextmanager
    def borrowing_gpus(self, count_gpus: Callable[[], int]) -> Iterator[None]:
        """Like `use_gpus`, but the earlier workers come back afterwards, and the GPUs are freed."""
        with self._executor.restoring() if isinstance(self._executor, Pool) else nullcontext():
            self.use_gpus(count_gpus)
            yield

    def share(self, data: T) -> Shared[T]:
        return self._executor.share(data)

    def submit(
        self, tag: Any, function: Callable[..., Any], *args: Any, first: bool = False
    ) -> None:
        """Queue a job, last or `first`. `results` gives its answer beside `tag`."""
        job = _Job(functools.partial(function, *args), tag)
        self._waiting.insert(0 if first else len(self._waiting), job)
        self._fill()

    def results(self) -> Iterator[tuple[Any, Any]]:
        """Yield `(tag, answer)` as jobs end, those submitted meanwhile included.

        A job whose worker dies is run again with no other beside it, as memory may have run out.
        If it kills its worker again, its answer is a `WorkerDied`.
        """
        while self._waiting or self._running:
            self._fill()
            done, _ = wait(self._running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
            for future in done:
                job = self._running.pop(future)
                if not isinstance(future.exception(), WorkerDied):
                    yield job.tag, future.result()
                elif job.has_crashed:
                    yield job.tag, WorkerDied()
                else:
                    self._waiting.appendleft(_Job(job.call, job.tag, has_crashed=True))

    def run(self, function: Callable[..., T], *args: Any) -> T:
        """Run one job while no other is queued."""
        self.submit(None, function, *args)
        [(_, answer)] = self.results()
        if isinstance(answer, WorkerDied):
            raise answer
        return answer

    def _fill(self) -> None:
        while self._waiting and len(self._running) < _JOBS_A_WORKER * self.count:
            job = self._waiting[0]
            if self._running and any(j.has_crashed for j in (job, *self._running.values())):
                return
            self._running[self._executor.submit(job.call)] = self._waiting.popleft()


def _cluster(address: str) -> "Cluster":
    require_extra("dask", "A scheduler")
    from dasuite.workers.cluster import Cluster

    return Cluster(address, Reporter())
