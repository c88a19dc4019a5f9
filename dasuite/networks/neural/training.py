"""The training loop, traced once an architecture and run inside TensorFlow."""

import functools
import math
from typing import Any

import numpy as np
import tensorflow as tf

from dasuite.networks.architecture import VIEW_OF, Architecture, Training
from dasuite.networks.feeds import Feed
from dasuite.networks.frames import Framed
from dasuite.networks.neural.devices import release_old_graphs
from dasuite.networks.neural.graph import losses, weight_shapes, window_of
from dasuite.networks.neural.layers import Layers, initial_weight
from dasuite.networks.neural.optimizers import new_optimizer

# Control returns to Python this often, to notice divergence and interruption.
_STEPS_A_CALL, _FRAMED_STEPS_A_CALL = 500, 50
_BLOWN_UP = 1000  # times the first step's loss


def train(
    feed: Feed, training: Training, source: Framed, labels: np.ndarray, target: Framed
) -> tuple[np.ndarray, np.ndarray]:
    """From a seeded start, to all the weights as one vector, and what was watched by epoch."""
    shape = feed.shape
    start, source_order, target_order, moments = np.random.default_rng(training.seed).spawn(4)
    loop = _loop_for(shape)
    initial = [initial_weight(*weight, start) for weight in weight_shapes(shape).items()]
    loop.reset(initial, training.learning_rate)
    batch = min(training.batch_size, len(source))
    steps_an_epoch = math.ceil(len(source) / batch)
    steps = training.epochs * steps_an_epoch
    # Without reversal the target moves no weight that a prediction uses.
    corpora = [source, target] if training.lam else [source]
    banks = [tf.constant(bank) for bank in feed.banks(corpora)]
    smoothed = np.eye(shape.classes, dtype=np.float32) * (1 - shape.label_smoothing)
    answers = tf.constant(smoothed[labels] + shape.label_smoothing / shape.classes)

    watched: list[np.ndarray] = []
    most = _FRAMED_STEPS_A_CALL if source.frames else _STEPS_A_CALL
    steps_a_call = max(1, most // steps_an_epoch) * steps_an_epoch
    for done in range(0, steps, steps_a_call):
        now = np.arange(done, min(done + steps_a_call, steps))
        source_rows = _batches(source_order, len(source), len(now), batch)
        target_rows = _batches(target_order, len(target), len(now), batch if training.lam else 0)
        rows = feed.rows(corpora, np.hstack([source_rows, len(source) + target_rows]), moments)
        seed = np.array([training.seed, done], dtype=np.int64)
        seen = loop.run(banks, rows, answers, source_rows, reversal(training, now / steps), seed)
        watched.append(seen.numpy()[:, : None if training.lam else 1])
        _check_losses(watched[-1], watched[0][0], now // steps_an_epoch + 1)
    weights = np.concatenate([weight.numpy().ravel() for weight in loop.weights.values()])
    if not np.isfinite(weights).all():
        raise _diverged(training.epochs, "the weights are no longer numbers")
    return weights, np.vstack(watched).reshape(training.epochs, steps_an_epoch, -1).mean(axis=1)


def reversal(training: Training, progress: np.ndarray) -> np.ndarray:
    """λ at each step. Ganin's schedule, 2 / (1 + exp(−10 p)) − 1, is tanh(5 p)."""
    share = np.tanh(5 * progress) if training.schedule == "rising" else np.ones_like(progress)
    return (training.lam * share).astype(np.float32)


def _check_losses(watched: np.ndarray, first: np.ndarray, epochs: np.ndarray) -> None:
    loss, began = watched[:, :2].sum(axis=1), first[:2].sum()
    for step in np.flatnonzero(~(np.isfinite(loss) & (loss <= _BLOWN_UP * max(began, 1)))):
        raise _diverged(epochs[step], f"it went from {began:.3g} to {loss[step]:.3g}")


def _diverged(epoch: int, how: str) -> FloatingPointError:
    return FloatingPointError(
        f"the loss diverged in epoch {epoch}: {how}. Lower `learning_rate` or `lambda`, set "
        "`gradient_norm`, or standardise the features with `scale`."
    )


def _batches(rng: np.random.Generator, rows: int, steps: int, batch: int) -> np.ndarray:
    """Steps × batch row numbers, from one shuffle of the rows after another."""
    passes = np.tile(np.arange(rows, dtype=np.int32), (math.ceil(steps * batch / rows), 1))
    return rng.permuted(passes, axis=1).ravel()[: steps * batch].reshape(steps, batch)


class _Loop:
    def __init__(self, shape: Architecture) -> None:
        release_old_graphs()
        self.shape = shape
        self.weights = {
            name: tf.Variable(tf.zeros(size)) for name, size in weight_shapes(shape).items()
        }
        self.optimizer = new_optimizer(shape.optimizer)
        self.optimizer.build(list(self.weights.values()))
        banks = [
            tf.TensorSpec([None, width], tf.float16 if encoder in VIEW_OF else tf.float32)
            for encoder, width in zip(shape.encoders, shape.inputs, strict=True)
        ]
        rows = [tf.TensorSpec([None, None, *window_of(name)], tf.int32) for name in shape.encoders]
        labels = tf.TensorSpec([None, shape.classes]), tf.TensorSpec([None, None], tf.int32)
        numbers = tf.TensorSpec([None]), tf.TensorSpec([2], tf.int64)
        traced = tf.function(self._run, autograph=False)
        with self._executor():
            self._traced = traced.get_concrete_function(banks, rows, *labels, *numbers)

    def run(self, *arguments: Any) -> tf.Tensor:
        with self._executor():
            return self._traced(*arguments)

    def _executor(self) -> Any:
        """The plain one leaves out oneDNN, which gains a dense network nothing, and would keep
        5 MB of code for each size."""
        plain = set(self.shape.encoders) == {"dense"} and not tf.config.get_visible_devices("GPU")
        return tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR" if plain else "")

    def reset(self, start: list[np.ndarray], learning_rate: float) -> None:
        for name, value in zip(self.weights, start, strict=True):
            self.weights[name].assign(value, read_value=False)
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))
        self.optimizer.learning_rate = learning_rate

    def _run(
        self,
        banks: list[tf.Tensor],
        rows: list[tf.Tensor],
        labels: tf.Tensor,
        source_rows: tf.Tensor,
        lams: tf.Tensor,
        seed_and_step: tf.Tensor,
    ) -> tf.Tensor:
        def batch_of(bank: tf.Tensor, batches: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
            return tf.cast(tf.gather(bank, tf.gather(batches, index)), tf.float32)

        def step(index: tf.Tensor, watched: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            seed = seed_and_step + tf.cast(tf.stack([0, index]), tf.int64)
            inputs = [
                batch_of(bank, batches, index) for bank, batches in zip(banks, rows, strict=True)
            ]
            answers, lam = batch_of(labels, source_rows, index), tf.gather(lams, index)
            with tf.GradientTape() as tape:
                layers = Layers(lambda name, _: self.weights[name], seed)
                loss, figures = losses(layers, self.shape, inputs, answers, lam)
            gradients = tape.gradient(loss, list(self.weights.values()))
            if self.shape.gradient_norm:
                gradients, _ = tf.clip_by_global_norm(gradients, self.shape.gradient_norm)
            # Updating before every gradient is known would copy the weights still being read.
            with tf.control_dependencies(gradients):
                self.optimizer.apply(gradients, list(self.weights.values()))
            return index + 1, watched.write(index, tf.stack(figures))

        steps = tf.shape(lams)[0]
        start = 0, tf.TensorArray(tf.float32, steps)
        _, watched = tf.while_loop(
            lambda index, _: index < steps, step, start, parallel_iterations=1
        )
        return watched.stack()


_loop_for = functools.lru_cache(maxsize=1)(_Loop)
