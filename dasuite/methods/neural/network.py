"""The DANN: an encoder and a domain classifier a modality, a fusion, and a label classifier."""

import functools
import math

import numpy as np
import tensorflow as tf

from dasuite.methods.architecture import Architecture
from dasuite.methods.neural.layers import Layers, Shape, reverse_gradient

TOKENS = 4
HEAD_WIDTH = 8
ADVERSARY_WIDTH = 64
_ROWS_AT_ONCE = 1024


def encode(layers: Layers, shape: Architecture, inputs: tf.Tensor) -> list[tf.Tensor]:
    return [
        tf.nn.relu(layers.dense(f"encoder{place}", own, shape.feature_dim))
        for place, own in enumerate(tf.split(inputs, shape.modalities, axis=1))
    ]


def fuse(layers: Layers, shape: Architecture, encoded: list[tf.Tensor]) -> tf.Tensor:
    encoded = [layers.dropout(own, shape.dropout) for own in encoded]
    if shape.fusion == "hadamard":
        return functools.reduce(tf.multiply, encoded)
    if shape.fusion == "attention":
        # Tokens have their own width, so any feature_dim goes with any number of heads.
        width = shape.heads * HEAD_WIDTH
        flat = [layers.dense(f"tokens{at}", own, TOKENS * width) for at, own in enumerate(encoded)]
        tokens = tf.reshape(tf.concat(flat, axis=1), [-1, TOKENS * len(flat), width])
        attended = layers.self_attention("attention", tokens, shape.heads)
        encoded = [tf.reshape(attended, [-1, TOKENS * len(flat) * width])]
    return tf.nn.relu(layers.dense("fusion", tf.concat(encoded, axis=1), shape.feature_dim))


def classify(layers: Layers, shape: Architecture, fused: tf.Tensor) -> tf.Tensor:
    return layers.dense("labels", fused, shape.classes)


def losses(
    layers: Layers,
    shape: Architecture,
    source: tf.Tensor,
    labels: tf.Tensor,
    target: tf.Tensor,
    lam: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """The label loss, and the domain loss: over modalities, the sum of each corpus's mean."""
    sizes = [tf.shape(source)[0], tf.shape(target)[0]]
    encoded = encode(layers, shape, tf.concat([source, target], axis=0))
    fused = fuse(layers, shape, [tf.split(own, sizes)[0] for own in encoded])
    logits = classify(layers, shape, fused)
    label_loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))

    sign = tf.concat([-tf.ones([sizes[0], 1]), tf.ones([sizes[1], 1])], axis=0)
    share = 1 / tf.cast(tf.where(sign < 0, *sizes), tf.float32)
    domain_loss = 0.0
    for place, own in enumerate(encoded):
        opposed = reverse_gradient(own, lam)
        hidden = tf.nn.relu(layers.dense(f"domain{place}/hidden", opposed, ADVERSARY_WIDTH))
        is_source = layers.dense(f"domain{place}/output", hidden, 1)
        domain_loss += tf.reduce_sum(share * tf.nn.softplus(sign * is_source))
    return label_loss, domain_loss


@functools.lru_cache(maxsize=64)
def weight_shapes(shape: Architecture) -> dict[str, Shape]:
    """Every weight's name and shape, in the order in which they are stored."""
    found: dict[str, Shape] = {}
    layers = Layers(lambda name, size: tf.zeros(found.setdefault(name, size)))
    row = tf.zeros([1, sum(shape.modalities)])
    losses(layers, shape, row, tf.zeros([1], tf.int32), row, tf.zeros([]))
    return found


def unpack(shape: Architecture, weights: np.ndarray) -> dict[str, np.ndarray]:
    shapes = weight_shapes(shape)
    parts = np.split(weights, np.cumsum([math.prod(size) for size in shapes.values()])[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def infer(shape: Architecture, weights: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fused features and class logits, in double precision so that no row feels its batch."""
    named = {name: tf.constant(part, tf.float64) for name, part in unpack(shape, weights).items()}
    layers = Layers(lambda name, _: named[name])
    fused = [
        fuse(layers, shape, encode(layers, shape, tf.constant(X[first : first + _ROWS_AT_ONCE])))
        for first in range(0, len(X), _ROWS_AT_ONCE)
    ]
    features = tf.concat(fused, axis=0)
    return features.numpy(), classify(layers, shape, features).numpy()
