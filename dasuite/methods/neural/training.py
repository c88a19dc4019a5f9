"""The training loop, traced once an architecture and run inside TensorFlow."""

import functools
import math

import numpy as np
import tensorflow as tf

from dasuite.methods.architecture import Architecture
from dasuite.methods.neural.layers import Layers, Shape
from dasuite.methods.neural.network import losses, weight_shapes

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-7
# Control returns to Python this often, to notice divergence and interruption.
_STEPS_A_CALL = 500


def train(
    shape: Architecture,
    source: np.ndarray,
    labels: np.ndarray,
    target: np.ndarray,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    lam: float,
    seed: int,
) -> np.ndarray:
    """Train with Adam from a seeded start, and return all the weights as one vector."""
    start, source_order, target_order = np.random.default_rng(seed).spawn(3)
    loop = _loop_for(shape)
    loop.reset([initial_weight(size, start) for size in weight_shapes(shape).values()])
    batch = min(batch_size, len(source))
    steps_an_epoch = math.ceil(len(source) / batch)
    data = [tf.constant(X, tf.float32) for X in (source, target)]
    epochs_a_call = max(1, _STEPS_A_CALL // steps_an_epoch)
    for done in range(0, epochs, epochs_a_call):
        steps = min(epochs_a_call, epochs - done) * steps_an_epoch
        loss = loop.run(
            *data,
            labels.astype(np.int32),
            _batches(source_order, len(source), steps, batch),
            # Without reversal the target moves no weight that a prediction uses.
            _batches(target_order, len(target), steps, batch if lam else 0),
            np.float32(lam),
            np.float32(learning_rate),
            np.array([seed, done * steps_an_epoch], dtype=np.int64),
        )
        weights = np.concatenate([weight.numpy().ravel() for weight in loop.weights.values()])
        if not (np.isfinite(loss) and np.isfinite(weights).all()):
            raise FloatingPointError(
                f"the loss diverged by epoch {done + steps // steps_an_epoch}. Lower "
                "`learning_rate` or `lambda`, or standardise the features with `scale`."
            )
    return weights


def initial_weight(size: Shape, rng: np.random.Generator) -> np.ndarray:
    """Glorot's uniform start for a kernel, and zeros for a bias."""
    if len(size) == 1:
        return np.zeros(size, np.float32)
    limit = math.sqrt(6 / (math.prod(size[:-2]) * (size[-2] + size[-1])))
    return (2 * rng.random(size, np.float32) - 1) * limit


def _batches(rng: np.random.Generator, rows: int, steps: int, batch: int) -> np.ndarray:
    """Steps × batch row numbers, from one shuffle of the rows after another."""
    passes = np.tile(np.arange(rows, dtype=np.int32), (math.ceil(steps * batch / rows), 1))
    return rng.permuted(passes, axis=1).ravel()[: steps * batch].reshape(steps, batch)


class _Loop:
    def __init__(self, shape: Architecture) -> None:
        self.shape = shape
        self.weights, self._means, self._squares = (
            {name: tf.Variable(tf.zeros(size)) for name, size in weight_shapes(shape).items()}
            for _ in range(3)
        )
        rows = tf.TensorSpec([None, sum(shape.modalities)])
        batches, number = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([])
        labels, seed = tf.TensorSpec([None], tf.int32), tf.TensorSpec([2], tf.int64)
        signature = [rows, rows, labels, batches, batches, number, number, seed]
        self.run = tf.function(self._run, autograph=False).get_concrete_function(*signature)

    def reset(self, start: list[np.ndarray]) -> None:
        for name, value in zip(self.weights, start, strict=True):
            self.weights[name].assign(value, read_value=False)
            for moment in (self._means, self._squares):
                moment[name].assign(np.zeros_like(value), read_value=False)

    def _run(
        self,
        source: tf.Tensor,
        target: tf.Tensor,
        labels: tf.Tensor,
        source_batches: tf.Tensor,
        target_batches: tf.Tensor,
        lam: tf.Tensor,
        learning_rate: tf.Tensor,
        seed_and_step: tf.Tensor,
    ) -> tf.Tensor:
        def step(place: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            seed = seed_and_step + tf.cast(tf.stack([0, place]), tf.int64)
            rows = tf.gather(source_batches, place)
            with tf.GradientTape() as tape:
                label_loss, domain_loss = losses(
                    Layers(lambda name, _: self.weights[name], seed),
                    self.shape,
                    tf.gather(source, rows),
                    tf.gather(labels, rows),
                    tf.gather(target, tf.gather(target_batches, place)),
                    lam,
                )
                loss = label_loss + domain_loss
            gradients = tape.gradient(loss, self.weights)
            # Updating before every gradient is known would copy the weights still being read.
            with tf.control_dependencies(list(gradients.values())):
                self._adam(gradients, learning_rate, tf.cast(seed[1] + 1, tf.float32))
            return place + 1, loss

        steps = tf.shape(source_batches)[0]
        return tf.while_loop(lambda at, _: at < steps, step, (0, 0.0), parallel_iterations=1)[1]

    def _adam(self, gradients: dict[str, tf.Tensor], rate: tf.Tensor, step: tf.Tensor) -> None:
        powers = _BETA_1**step, _BETA_2**step
        for name, weight in self.weights.items():
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle,
                m=self._means[name].handle,
                v=self._squares[name].handle,
                beta1_power=powers[0],
                beta2_power=powers[1],
                lr=rate,
                beta1=_BETA_1,
                beta2=_BETA_2,
                epsilon=_EPSILON,
                grad=gradients[name],
            )


_loop_for = functools.lru_cache(maxsize=2)(_Loop)
