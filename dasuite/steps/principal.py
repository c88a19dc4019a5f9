"""A corpus's principal axes, computed exactly and once."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain

# Below this share of the largest variance, the Gram matrix has lost half of an axis's digits.
_GRAM_FLOOR = 1e-8


class Axes(NamedTuple):
    """`directions` has a column an axis, largest variance first. Axes of no variance are absent."""

    mean: np.ndarray
    variances: np.ndarray
    directions: np.ndarray


def principal_axes(domain: Domain, needed: int = 1) -> Axes:
    """All of a domain's axes, of which at least the first `needed` are exact to rounding."""
    axes = cached(derive_key("axes by Gram matrix", domain.key), lambda: _by_gram(domain.X))
    variances = axes.variances
    if len(variances) >= needed and variances[needed - 1] >= _GRAM_FLOOR * variances[0]:
        return axes
    return cached(derive_key("axes by SVD", domain.key), lambda: _by_svd(domain.X))


def _by_gram(X: np.ndarray) -> Axes:
    """The SVD through the smaller Gram matrix, which is several times as fast."""
    mean = X.mean(axis=0)
    centred = X - mean
    wide = len(X) < X.shape[1]
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    real = np.flatnonzero(squares > squares[-1] * max(X.shape) * np.finfo(float).eps)[::-1]
    squares, vectors = squares[real], vectors[:, real]
    directions = centred.T @ (vectors / np.sqrt(squares)) if wide else vectors
    return Axes(mean, squares / len(X), directions)


def _by_svd(X: np.ndarray) -> Axes:
    mean = X.mean(axis=0)
    _, singular, directions = scipy.linalg.svd(X - mean, full_matrices=False)
    real = singular > singular[0] * max(X.shape) * np.finfo(float).eps
    return Axes(mean, singular[real] ** 2 / len(X), directions[real].T)
