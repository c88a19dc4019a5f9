"""The executor that extraction and trials run on: local processes, or a Dask cluster."""

from dasuite.workers.handles import Remote, Shared, WorkerDied
from dasuite.workers.queue import Workers

__all__ = ["Remote", "Shared", "WorkerDied", "Workers"]
