"""A worker's share of the machine: one thread and, if it is meant to have one, a GPU to itself."""

import contextlib
import gc
import os

import tensorflow as tf

from dasuite.workers.gpus import claim
from dasuite.workers.handles import ROLE


def gpu_count() -> int:
    return len(tf.config.list_physical_devices("GPU"))


def configure_worker() -> None:
    """Limit a worker's threads and GPUs. Any other process keeps its settings."""
    if role := os.environ.get(ROLE):
        gc.freeze()  # Scanning TensorFlow's objects would take most of each garbage collection.
        with contextlib.suppress(RuntimeError):  # TensorFlow may have started already.
            tf.config.threading.set_intra_op_parallelism_threads(1)
            tf.config.threading.set_inter_op_parallelism_threads(1)
            tf.config.experimental.enable_op_determinism()
            gpus = tf.config.list_physical_devices("GPU") if role == "gpu" else []
            tf.config.set_visible_devices([gpus[claim(len(gpus))]] if gpus else [], "GPU")


def release_old_graphs() -> None:
    """Free earlier graphs, which reference cycles and TensorFlow's kernel cache keep alive."""
    if ROLE in os.environ:
        # This is the public way to empty that cache. Dropout is stateless, so it is unaffected.
        tf.random.set_seed(0)
        gc.collect()
