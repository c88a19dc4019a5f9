"""Layers as functions of named weights.

Keras layers own their weights, so every fold of every trial would build, trace and leak a model.
Here one traced loop serves all the fits of an architecture.
"""

import math
from collections.abc import Callable

import tensorflow as tf

Shape = tuple[int, ...]


class Layers:
    """`weight(name, shape)` supplies the weights. With a `seed`, dropout is on."""

    def __init__(
        self, weight: Callable[[str, Shape], tf.Tensor], seed: tf.Tensor | None = None
    ) -> None:
        self._weight = weight
        self._seed = seed
        self._dropouts = 0

    def dense(self, name: str, x: tf.Tensor, units: int) -> tf.Tensor:
        kernel = self._weight(f"{name}/kernel", (x.shape[-1], units))
        return tf.nn.bias_add(tf.matmul(x, kernel), self._weight(f"{name}/bias", (units,)))

    def dropout(self, x: tf.Tensor, rate: float) -> tf.Tensor:
        if self._seed is None or not rate:
            return x
        self._dropouts += 1
        noise = tf.random.stateless_uniform(
            tf.shape(x),
            tf.add(self._seed, [self._dropouts << 32, 0]),
            alg="philox",
        )
        return x * (tf.cast(noise >= rate, x.dtype) / (1 - rate))

    def self_attention(self, name: str, tokens: tf.Tensor, heads: int) -> tf.Tensor:
        """Multi-head attention over batch × tokens × width, added to the tokens."""
        _, count, width = tokens.shape
        flat = tf.reshape(tokens, [-1, width])
        projected = self.dense(f"{name}/query_key_value", flat, 3 * width)
        by_head = tf.reshape(projected, [-1, count, 3, heads, width // heads])
        query, key, value = tf.unstack(tf.transpose(by_head, [2, 0, 3, 1, 4]))
        focus = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / math.sqrt(width // heads))
        mixed = tf.reshape(tf.transpose(tf.matmul(focus, value), [0, 2, 1, 3]), [-1, width])
        return tf.reshape(flat + self.dense(f"{name}/output", mixed, width), [-1, count, width])


def reverse_gradient(x: tf.Tensor, lam: tf.Tensor) -> tf.Tensor:
    """`x` itself, with its gradient multiplied by −λ."""

    @tf.custom_gradient
    def reversed_identity(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        return tf.identity(x), lambda gradient: -lam * gradient

    return reversed_identity(x)
