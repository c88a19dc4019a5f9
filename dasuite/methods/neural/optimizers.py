"""Update rules, each one fused operation a weight. Keras's would be built and traced each fit."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

Update = Callable[[tf.Variable, tuple[tf.Variable, tf.Variable], tf.Tensor], Any]

_MOMENTUM, _SLOW_DECAY, _EPSILON = 0.9, 0.999, 1e-7


def _adam(rate: tf.Tensor, step: tf.Tensor) -> Update:
    decay = {"beta1": _MOMENTUM, "beta2": _SLOW_DECAY}
    decay |= {f"{name}_power": value**step for name, value in decay.items()}
    return lambda weight, slots, gradient: tf.raw_ops.ResourceApplyAdam(
        var=weight.handle,
        m=slots[0].handle,
        v=slots[1].handle,
        lr=rate,
        epsilon=_EPSILON,
        grad=gradient,
        **decay,
    )


def _sgd(rate: tf.Tensor, step: tf.Tensor) -> Update:
    return lambda weight, slots, gradient: tf.raw_ops.ResourceApplyKerasMomentum(
        var=weight.handle, accum=slots[0].handle, lr=rate, grad=gradient, momentum=_MOMENTUM
    )


def _rmsprop(rate: tf.Tensor, step: tf.Tensor) -> Update:
    return lambda weight, slots, gradient: tf.raw_ops.ResourceApplyRMSProp(
        var=weight.handle,
        mom=slots[0].handle,
        ms=slots[1].handle,
        lr=rate,
        rho=_MOMENTUM,
        momentum=0.0,
        epsilon=_EPSILON,
        grad=gradient,
    )


# From the learning rate and the number of a step, counted from 1, to that step's update.
UPDATES = {"adam": _adam, "sgd": _sgd, "rmsprop": _rmsprop}
