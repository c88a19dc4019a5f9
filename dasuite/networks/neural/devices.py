"""A worker's share of the machine: one thread and, if it is meant to have one, a GPU to itself."""

import contextlib
import gc
import os

import tensorflow as tf

from dasuite.workers.gpus import claim
from dasuite.workers.handles import ROLE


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
