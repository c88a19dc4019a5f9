"""The executor that extraction and trials run on: local processes, or a Dask cluster."""

from dasuite.workers.handles import Shared, WorkerDied
from dasuite.workers.queue import Workers

__all__ = ["Shared", "WorkerDied", "Workers"]
