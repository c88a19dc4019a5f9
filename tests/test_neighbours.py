import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dasuite.steps import neighbours
from dasuite.steps.neighbours import neighbour_order


@pytest.mark.parametrize("n_features", [2, 40])
@pytest.mark.parametrize("n_distinct", [1, 3, 300])
def test_a_query_has_the_same_neighbours_alone_as_in_a_batch(n_features, n_distinct, monkeypatch):
    monkeypatch.setattr(neighbours, "_VALUES_AT_ONCE", 500)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_distinct, n_features))[rng.integers(n_distinct, size=300)]
    queries = rng.normal(size=(20, n_features))
    expected = cdist(queries, X).argsort(kind="stable")[:, :7]
    X *= 1 + 1e-15 * rng.normal(size=X.shape)  # Rounding must not break a tie.
    np.testing.assert_array_equal(neighbour_order(X, queries, 7), expected)
    alone = [neighbour_order(X, query[np.newaxis], 3)[0] for query in queries]
    np.testing.assert_array_equal(alone, expected[:, :3])
