"""Sharing a machine's GPUs between workers."""

import contextlib

import filelock
import platformdirs

_claims: list[filelock.BaseFileLock] = []  # They are held until the process ends.


def claim(gpus: int) -> int:
    """The GPU that fewest of this user's workers hold, in this sweep or any other."""
    folder, turn = platformdirs.user_state_path("dasuite") / ".locks", 0
    while True:
        lock = filelock.FileLock(folder / f"gpu-{turn}", thread_local=False)
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
            _claims.append(lock)
            return turn % gpus
        turn += 1
