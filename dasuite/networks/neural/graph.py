"""The network: each modality's encoder and adversary, the fusion, and the label classifier."""

import functools
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from dasuite.networks.architecture import VIEW_OF, Architecture
from dasuite.networks.feeds import Feed
from dasuite.networks.frames import LAYOUTS, Framed
from dasuite.networks.neural.encoders import TOKENS, encode
from dasuite.networks.neural.layers import Layers, Shape, reverse_gradient

HEAD_WIDTH = 8
ADVERSARY_WIDTH = 64


def fuse(layers: Layers, architecture: Architecture, encoded: Sequence[tf.Tensor]) -> tf.Tensor:
    """Join the encoders' outputs into `feature_dim` values for each row."""
    encoded = [layers.dropout(x, architecture.dropout) for x in encoded]
    if architecture.fusion == "hadamard":
        return functools.reduce(tf.multiply, map(_pooled, encoded))
    if architecture.fusion == "attention":
        # Tokens have their own width, so `feature_dim` need not be a multiple of `heads`.
        width = architecture.heads * HEAD_WIDTH
        projected = [
            layers.dense(f"tokens{index}", x, width * (TOKENS if x.shape.rank == 2 else 1))
            for index, x in enumerate(encoded)
        ]
        tokens = tf.concat([tf.reshape(x, [-1, TOKENS, width]) for x in projected], axis=1)
        attended = layers.self_attention("attention", tokens, architecture.heads)
        encoded = [tf.reshape(attended, [-1, TOKENS * len(projected) * width])]
    joined = tf.concat([_pooled(x) for x in encoded], axis=1)
    return tf.nn.relu(layers.dense("fusion", joined, architecture.feature_dim))


def losses(
    layers: Layers,
    architecture: Architecture,
    inputs: Sequence[tf.Tensor],
    labels: tf.Tensor,
    sample_weight: tf.Tensor,
    lam: tf.Tensor,
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """The total loss of a batch, which holds source rows and then target rows, and its metrics.

    The metrics are the label loss, the domain loss (each corpus's mean, summed over corpora and
    modalities), and each adversary's accuracy.
    """
    encoded = encode(layers, architecture, inputs)
    sizes = [tf.shape(labels)[0], tf.shape(inputs[0])[0] - tf.shape(labels)[0]]
    fused = fuse(layers, architecture, [tf.split(x, sizes)[0] for x in encoded])
    logits = layers.dense("labels", fused, architecture.classes)
    cross_entropy = tf.nn.softmax_cross_entropy_with_logits(labels, logits)
    label_loss = tf.reduce_mean(sample_weight * cross_entropy)
    loss = sum(layers.penalties, label_loss)
    if architecture.cosine:
        loss += architecture.cosine * cosine_loss(fused, labels)
    if not architecture.adversaries:
        return loss, [label_loss]

    sign = tf.concat([-tf.ones([sizes[0], 1]), tf.ones([sizes[1], 1])], axis=0)
    row_weight = 1 / tf.cast(tf.where(sign < 0, *sizes), tf.float32)
    domain_loss, accuracies = 0.0, []
    for index, x in enumerate(encoded):
        features = reverse_gradient(_pooled(x), lam)
        hidden = tf.nn.relu(layers.dense(f"domain{index}/hidden", features, ADVERSARY_WIDTH))
        negative_margin = sign * layers.dense(f"domain{index}/output", hidden, 1)
        domain_loss += tf.reduce_sum(row_weight * tf.nn.softplus(negative_margin))
        accuracies.append(tf.reduce_mean(tf.cast(negative_margin < 0, tf.float32)))
    return loss + domain_loss, [label_loss, domain_loss, *accuracies]


def cosine_loss(features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """The mean of 1 − cosine over pairs within a class, plus the mean cosine between classes."""
    directions, codes = tf.math.l2_normalize(features, axis=1), tf.argmax(labels, axis=1)
    cosines = tf.matmul(directions, directions, transpose_b=True)
    same = tf.cast(tf.equal(codes[:, tf.newaxis], codes), tf.float32)
    terms = (same - tf.eye(tf.size(codes)), 1 - cosines), (1 - same, cosines)
    return sum(
        tf.math.divide_no_nan(tf.reduce_sum(pairs * cost), tf.reduce_sum(pairs))
        for pairs, cost in terms
    )


def _pooled(encoded: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(encoded, axis=1) if encoded.shape.rank == 3 else encoded


def window_of(encoder: str) -> list[int]:
    """The axis of frames in an encoder's input, if it has one."""
    return [LAYOUTS[VIEW_OF[encoder]].window] if encoder in VIEW_OF else []


@functools.lru_cache(maxsize=64)
def weight_shapes(architecture: Architecture) -> dict[str, Shape]:
    """Every weight's name and shape, in the order in which they are stored."""
    shapes: dict[str, Shape] = {}
    layers = Layers(lambda name, size: tf.zeros(shapes.setdefault(name, size)))
    modalities = zip(architecture.encoders, architecture.inputs, strict=True)
    inputs = [tf.zeros([2, *window_of(encoder), width]) for encoder, width in modalities]
    labels = tf.zeros([1, architecture.classes])
    # oneDNN frees the code that it generates for these shapes when the thread ends.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(losses, layers, architecture, inputs, labels, 1.0, 0.0).result()
    return shapes


def unpack(architecture: Architecture, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Split the flat vector of weights into named arrays."""
    shapes = weight_shapes(architecture)
    parts = np.split(weights, np.cumsum([math.prod(size) for size in shapes.values()])[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def infer(feed: Feed, weights: np.ndarray, corpus: Framed) -> tuple[np.ndarray, np.ndarray]:
    """Fused features and probabilities. Double precision keeps them independent of the batch."""
    architecture = feed.architecture
    named = {
        name: tf.constant(part, tf.float64) for name, part in unpack(architecture, weights).items()
    }
    layers = Layers(lambda name, _: named[name])
    features, probabilities = [], []
    for n_clips, inputs in feed.to_predict(corpus):
        tensors = [tf.constant(x, tf.float64) for x in inputs]
        fused = fuse(layers, architecture, encode(layers, architecture, tensors))
        proba = tf.nn.softmax(layers.dense("labels", fused, architecture.classes))
        features.append(fused.numpy().reshape(n_clips, -1, architecture.feature_dim).mean(axis=1))
        probabilities.append(proba.numpy().reshape(n_clips, -1, architecture.classes).mean(axis=1))
    return np.vstack(features), np.vstack(probabilities)
