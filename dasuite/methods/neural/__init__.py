"""The only place that imports TensorFlow. It is loaded when a network is first fitted or used."""

import contextlib
import os

# TensorFlow reads these as it loads. oneDNN changes the trained weights, so it is fixed one way.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

try:
    import tensorflow as tf
except Exception as error:
    # As an ImportError it is the machine's fault, and its trials are tried again once mended.
    raise ImportError(f"TensorFlow does not load: {error}") from error

if os.environ.get("OMP_NUM_THREADS") == "1":
    # A worker is one core's worth. A program that has started TensorFlow keeps its own settings.
    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.experimental.enable_op_determinism()
