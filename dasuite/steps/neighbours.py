"""scikit-learn's search for nearest neighbours, with the fixed rule for ties that it lacks."""

import numpy as np
from sklearn.utils import gen_batches

_ROUNDING = 2.0**-38  # Rounding moves a squared distance by less than this share of the largest.
_MOST_FEATURES_IN_A_TREE = 5  # With more, a k-d tree is slower than comparing all pairs.
_VALUES_AT_ONCE = 2**21


def neighbour_order(X: np.ndarray, queries: np.ndarray, depth: int) -> np.ndarray:
    """Return the indices of each query's `depth` nearest rows of `X`, nearest first.

    Distances that differ only by rounding count as equal and go to the earlier row, so a query
    has the same neighbours alone as in a batch.
    """
    from sklearn.neighbors import NearestNeighbors

    centre = X.mean(axis=0, dtype=float)
    X = X - centre
    algorithm = "kd_tree" if X.shape[1] <= _MOST_FEATURES_IN_A_TREE else "brute"
    search = NearestNeighbors(algorithm=algorithm).fit(X)
    radius = np.sqrt(np.vecdot(X, X).max())
    order = np.empty((len(queries), depth), dtype=np.int32)
    unsettled, n_neighbours = np.ones(len(queries), dtype=bool), min(depth + 1, len(X))
    while len(pending := np.flatnonzero(unsettled)):
        for batch in gen_batches(
            len(pending), max(1, _VALUES_AT_ONCE // max(n_neighbours, X.shape[1]))
        ):
            rows = pending[batch]
            centred = queries[rows] - centre
            distances, indices = search.kneighbors(centred, n_neighbours)
            tolerance = _ROUNDING * (radius + np.linalg.norm(centred, axis=1, keepdims=True)) ** 2
            ranks = np.cumsum(np.diff(distances**2, prepend=0) > tolerance, axis=1)
            order[rows] = np.take_along_axis(indices, np.lexsort((indices, ranks)), 1)[:, :depth]
            # A tie that reaches the last neighbour found may go on, so that query asks for more.
            unsettled[rows] = (ranks[:, depth - 1] == ranks[:, -1]) & (n_neighbours < len(X))
        n_neighbours = min(4 * n_neighbours, len(X))
    return order
