"""Keras's optimizers, for the traced training loop."""

import keras
import numpy as np

# Single precision, like the weights. Keras works out `1 - decay` in the precision that it is
# given, and training would enlarge that difference in the last digit into other results.
_FAST_DECAY, _SLOW_DECAY = float(np.float32(0.9)), float(np.float32(0.999))


def new_optimizer(name: str) -> keras.optimizers.Optimizer:
    """The optimizer that the parameter `optimizer` names. Its learning rate is set for each fit."""
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ImportError(f"Keras runs on {backend} here. Set KERAS_BACKEND=tensorflow to train.")
    if name == "adam":
        return keras.optimizers.Adam(beta_1=_FAST_DECAY, beta_2=_SLOW_DECAY)
    if name == "sgd":
        return keras.optimizers.SGD(momentum=_FAST_DECAY)
    return keras.optimizers.RMSprop(rho=_FAST_DECAY)
