"""The only place that imports TensorFlow. It is loaded when a network is first fitted or used."""

import contextlib
import os
from collections.abc import Iterator

# TensorFlow reads these as it loads. oneDNN changes the trained weights, so it is fixed one way:
# on, which makes the convolutional encoders three times as fast.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """oneDNN announces itself before TensorFlow has read its log level."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


try:
    with _silenced():
        import tensorflow  # noqa: F401
except Exception as error:
    # As an ImportError it is the machine's fault, and its trials are tried again once mended.
    raise ImportError(f"TensorFlow does not load: {error}") from error

from dasuite.methods.neural.devices import settle  # noqa: E402

settle()
