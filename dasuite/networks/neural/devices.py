"""A worker's share of the machine: one thread and, if it is meant to have one, a GPU to itself."""

import contextlib
import gc
import os

import filelock
import platformdirs
import tensorflow as tf

from dasuite.workers.handles import ROLE

_claims: list[filelock.BaseFileLock] = []  # held until the process ends


def gpu_count() -> int:
    return len(tf.config.list_physical_devices("GPU"))


def settle() -> None:
    """A user's own process keeps its settings."""
    if role := os.environ.get(ROLE):
        gc.freeze()  # TensorFlow's own objects would take up most of each collection
        with contextlib.suppress(RuntimeError):  # TensorFlow has started already
            tf.config.threading.set_intra_op_parallelism_threads(1)
            tf.config.threading.set_inter_op_parallelism_threads(1)
            tf.config.experimental.enable_op_determinism()
            gpus = tf.config.list_physical_devices("GPU") if role == "gpu" else []
            tf.config.set_visible_devices([gpus[claim(len(gpus))]] if gpus else [], "GPU")


def release_old_graphs() -> None:
    """Python holds them in cycles, and TensorFlow in its cache of kernels."""
    if ROLE in os.environ:
        tf.random.set_seed(0)  # the public way to empty that cache; our own draws are stateless
        gc.collect()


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
