"""Sparse counts are found from the source's features, and compressed."""

import numpy as np
import pytest

from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.counts import CompressCounts


def fitted(X, **views):
    return CompressCounts().fit(Domain(X, "source", views=views), Domain(None))


def test_only_a_view_of_sparse_counts_changes():
    rng = np.random.default_rng(0)
    words, positive = rng.poisson(0.3, (600, 6)), rng.poisson(3, (600, 2))
    signed = words[:, :3] * rng.choice([-1, 1], (600, 3))
    words[:, :2] = 0
    words[:4, 0] = words[:5, 1] = 9
    X = np.hstack([words, positive, signed])
    step = fitted(X, words=6, frames=0, positive=2, signed=3)
    expected = np.hstack([np.zeros((600, 1)), np.sqrt(words[:, 1:]), positive, signed])
    np.testing.assert_array_equal(step.transform(Domain(X)), expected)
    np.testing.assert_array_equal(step.transform(Domain(Framed(X, {}))).vectors, expected)
    restored = CompressCounts().restore(step.state())
    row = restored.transform(Domain(np.full((1, 11), -4.0)))
    np.testing.assert_array_equal(row, [[0] + [-2] * 5 + [-4] * 5])


@pytest.mark.parametrize("n_rows", [4, 100])
def test_a_small_source_loses_only_the_columns_that_it_never_uses(n_rows):
    step = fitted(4 * np.eye(n_rows, n_rows + 1))
    row = step.transform(Domain(np.full((1, n_rows + 1), 4.0)))
    np.testing.assert_array_equal(row, [[2] * n_rows + [0]])
