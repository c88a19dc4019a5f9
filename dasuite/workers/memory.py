"""The memory that workers may take. In a container or a SLURM job, that is not the machine's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The files that hold a group's limit, by its controller. Version 2 of cgroups names none.
_LIMIT_FILES = {"": ("memory.max", "memory.high"), "memory": ("memory.limit_in_bytes",)}


def available_memory() -> int:
    """The bytes that are free on the machine, and within every limit on this process."""
    used = psutil.Process().memory_info().rss
    limits = [*_group_limits(), *_slurm_limits()]
    return min([psutil.virtual_memory().available, *(limit - used for limit in limits)])


def _group_limits() -> Iterator[int]:
    """A limit may be set on any group above ours: SLURM sets the job's, not the task's."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            for name in _LIMIT_FILES.get(controller, ()):
                with suppress(OSError, ValueError):  # A group without a limit says "max".
                    yield int((_GROUPS / controller / folder / name).read_text())


def _slurm_limits() -> list[int]:
    """A cluster without cgroups polls its jobs, and kills those that take more than they asked."""
    per_node, per_cpu, cpus = (
        int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return [megabytes * 2**20 for megabytes in (per_node, per_cpu * cpus) if megabytes]
