"""A network: an encoder and perhaps an adversary a modality, a fusion, and a label classifier."""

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


def fuse(layers: Layers, shape: Architecture, encoded: Sequence[tf.Tensor]) -> tf.Tensor:
    encoded = [layers.dropout(own, shape.dropout) for own in encoded]
    if shape.fusion == "hadamard":
        return functools.reduce(tf.multiply, map(_pooled, encoded))
    if shape.fusion == "attention":
        # Tokens have their own width, so any feature_dim goes with any number of heads.
        width = shape.heads * HEAD_WIDTH
        each = [
            layers.dense(f"tokens{place}", own, width * (TOKENS if own.shape.rank == 2 else 1))
            for place, own in enumerate(encoded)
        ]
        tokens = tf.concat([tf.reshape(own, [-1, TOKENS, width]) for own in each], axis=1)
        attended = layers.self_attention("attention", tokens, shape.heads)
        encoded = [tf.reshape(attended, [-1, TOKENS * len(each) * width])]
    joined = tf.concat([_pooled(own) for own in encoded], axis=1)
    return tf.nn.relu(layers.dense("fusion", joined, shape.feature_dim))


def losses(
    layers: Layers,
    shape: Architecture,
    inputs: Sequence[tf.Tensor],
    labels: tf.Tensor,
    lam: tf.Tensor,
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """A batch has its labelled source rows first, and then the target's.

    Return the whole loss, and what is watched: the label loss, the domain loss (each corpus's
    mean, summed over corpora and modalities), and each adversary's accuracy.
    """
    encoded = encode(layers, shape, inputs)
    sizes = [tf.shape(labels)[0], tf.shape(inputs[0])[0] - tf.shape(labels)[0]]
    fused = fuse(layers, shape, [tf.split(own, sizes)[0] for own in encoded])
    logits = layers.dense("labels", fused, shape.classes)
    label_loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels, logits))
    loss = sum(layers.penalties, label_loss)
    if shape.cosine:
        loss += shape.cosine * cosine_loss(fused, labels)
    if not shape.adversaries:
        return loss, [label_loss]

    sign = tf.concat([-tf.ones([sizes[0], 1]), tf.ones([sizes[1], 1])], axis=0)
    share = 1 / tf.cast(tf.where(sign < 0, *sizes), tf.float32)
    domain_loss, accuracies = 0.0, []
    for place, own in enumerate(encoded):
        opposed = reverse_gradient(_pooled(own), lam)
        hidden = tf.nn.relu(layers.dense(f"domain{place}/hidden", opposed, ADVERSARY_WIDTH))
        wrongness = sign * layers.dense(f"domain{place}/output", hidden, 1)
        domain_loss += tf.reduce_sum(share * tf.nn.softplus(wrongness))
        accuracies.append(tf.reduce_mean(tf.cast(wrongness < 0, tf.float32)))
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
def weight_shapes(shape: Architecture) -> dict[str, Shape]:
    """Every weight's name and shape, in the order in which they are stored."""
    found: dict[str, Shape] = {}
    layers = Layers(lambda name, size: tf.zeros(found.setdefault(name, size)))
    each = zip(shape.encoders, shape.inputs, strict=True)
    inputs = [tf.zeros([2, *window_of(encoder), width]) for encoder, width in each]
    with ThreadPoolExecutor(1) as thread:  # with which oneDNN's code for these shapes ends
        thread.submit(losses, layers, shape, inputs, tf.zeros([1, shape.classes]), 0.0).result()
    return found


def unpack(shape: Architecture, weights: np.ndarray) -> dict[str, np.ndarray]:
    shapes = weight_shapes(shape)
    parts = np.split(weights, np.cumsum([math.prod(size) for size in shapes.values()])[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def infer(feed: Feed, weights: np.ndarray, corpus: Framed) -> tuple[np.ndarray, np.ndarray]:
    """Fused features and probabilities, in double precision so that no clip feels its batch."""
    shape = feed.shape
    named = {name: tf.constant(part, tf.float64) for name, part in unpack(shape, weights).items()}
    layers = Layers(lambda name, _: named[name])
    features, probabilities = [], []
    for clips, inputs in feed.to_predict(corpus):
        tensors = [tf.constant(own, tf.float64) for own in inputs]
        fused = fuse(layers, shape, encode(layers, shape, tensors))
        shares = tf.nn.softmax(layers.dense("labels", fused, shape.classes))
        features.append(fused.numpy().reshape(clips, -1, shape.feature_dim).mean(axis=1))
        probabilities.append(shares.numpy().reshape(clips, -1, shape.classes).mean(axis=1))
    return np.vstack(features), np.vstack(probabilities)
