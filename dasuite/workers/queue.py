"""Jobs waiting and running, whoever runs them."""

import functools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dasuite.console import Reporter
from dasuite.errors import InputError, require_extra
from dasuite.workers.handles import Remote, Shared, WorkerDied, load_module
from dasuite.workers.pool import Pool

if TYPE_CHECKING:
    from dasuite.workers.cluster import Cluster

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 2  # for workers that have joined


@dataclass
class _Job:
    call: Callable[[], Any]
    tag: Any
    suspect: bool = False


class Workers:
    """`count` single-threaded processes here or, with a `scheduler`, those of a Dask cluster."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"workers must be 1 or more, got {count}.")
        if count and scheduler:
            raise InputError("Give workers or a scheduler, not both: a cluster has its own.")
        self._crew: Pool | Cluster = _cluster(scheduler) if scheduler else Pool(count)
        self._waiting: deque[_Job] = deque()
        self._running: dict[Future[Any], _Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.close()

    @property
    def count(self) -> int:
        return self._crew.count

    def warm_up(self, module: str, most: int = 1) -> None:
        """Have workers import `module` while the driver does its own start-up."""
        for _ in range(min(most, self.count)):
            self._crew.submit(functools.partial(load_module, module))

    def use_gpus(self) -> None:
        """Call it while no job is queued."""
        self._crew.use_gpus(lambda: self.run(Remote("dasuite.methods.neural.devices", "gpu_count")))

    def share(self, data: T) -> Shared[T]:
        return self._crew.share(data)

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
            done, _ = wait(self._running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
            for future in done:
                if not isinstance(future.exception(), BrokenExecutor):
                    yield self._running.pop(future).tag, future.result()
            if any(future in self._running for future in done):
                lost, self._running = list(self._running.values()), {}
                self._crew.restart()
                for job in reversed(lost):
                    if job.suspect:
                        yield job.tag, WorkerDied()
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
            self._running[self._crew.submit(job.call)] = self._waiting.popleft()


def _cluster(address: str) -> "Cluster":
    require_extra("dask", "A scheduler")
    from dasuite.workers.cluster import Cluster

    return Cluster(address, Reporter())
