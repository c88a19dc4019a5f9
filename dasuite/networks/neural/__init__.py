"""The only package that imports TensorFlow. It is loaded when a network is first fitted or used."""

import os

from dasuite.console import silenced
from dasuite.workers.handles import ROLE

# TensorFlow reads these as it loads. oneDNN changes the trained weights, so it is fixed one way:
# on, which makes the convolutional encoders three times as fast.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
if ROLE in os.environ:  # A worker trains with Keras's optimizers, whichever backend its user has.
    os.environ["KERAS_BACKEND"] = "tensorflow"

try:
    with silenced():  # oneDNN prints a notice before the log level is read.
        import tensorflow  # noqa: F401
except Exception as error:
    # An ImportError counts as a fault of the machine, so the next sweep retries these trials.
    raise ImportError(f"TensorFlow does not load: {error}") from error

from dasuite.networks.neural.devices import configure_worker

configure_worker()
