"""Nearest neighbours with a fixed rule for ties, which scikit-learn's search lacks."""

import math

import numpy as np

_ROW_BITS = 23
_ROW_MASK = 2**_ROW_BITS - 1
_LEVELS = 2.0 ** (62 - _ROW_BITS)
_FITS_THE_CACHE, _MOST_AT_ONCE = 2**19, 2**23  # distances


def neighbour_order(rows: np.ndarray, queries: np.ndarray, depth: int) -> np.ndarray:
    """Each query's nearest rows, nearest first.

    Distances that differ only by rounding count as equal and go to the earlier row, so a query
    has the same neighbours alone as in a batch.
    """
    count, features = rows.shape
    size = max(1, math.isqrt(count // depth) // 2)
    groups, centre = -(-count // size), rows.mean(axis=0)
    # One product then gives |row|² / 2 − row · query, which ranks the rows as distance does.
    table = np.zeros((size * groups, features + 1))
    np.subtract(centre, rows, out=table[:count, :-1])
    table[:, -1] = np.vecdot(table, table) / 2
    largest = table[:, -1].max()
    table[count:, -1] = np.finfo(float).max / 4

    order = np.empty((len(queries), depth), dtype=np.int32)
    step = max(1, min(max(_FITS_THE_CACHE // count, features), _MOST_AT_ONCE // count))
    for first in range(0, len(queries), step):
        centred = queries[first : first + step] - centre
        spread = largest + np.sqrt(8 * largest) * np.linalg.norm(centred, axis=1, keepdims=True)
        distances = np.column_stack([centred, np.ones(len(centred))]) @ table.T
        level = np.maximum(spread, 1e-200) / _LEVELS
        order[first : first + step] = _nearest(distances.reshape(-1, size, groups), level, depth)
    return order


def _nearest(distances: np.ndarray, level: np.ndarray, depth: int) -> np.ndarray:
    """Of queries × size × groups. Only the groups with the nearest minima need sorting."""
    queries, size, groups = distances.shape
    minima = distances.min(axis=1)
    reach = np.partition(minima, depth - 1, axis=1)[:, depth - 1 : depth] + 2 * level
    needed = (minima <= reach).sum(axis=1).max()
    near = np.argpartition(minima, needed - 1, axis=1)[:, np.newaxis, :needed]
    rows = (near + groups * np.arange(size)[:, np.newaxis]).reshape(queries, -1)
    beyond = np.take_along_axis(distances.reshape(queries, -1), rows, axis=1)
    in_reach = (beyond <= reach).sum(axis=1).max()
    beyond -= minima.min(axis=1, keepdims=True)
    keys = np.rint(np.minimum(beyond, level * _LEVELS) / level).astype(np.int64) << _ROW_BITS | rows
    keys = np.sort(keys, axis=1)[:, :in_reach]
    # Equal distances may have been rounded to two neighbouring levels.
    ranks = np.cumsum(np.diff(keys >> _ROW_BITS, axis=1, prepend=0) > 1, axis=1)
    return np.sort(ranks << _ROW_BITS | keys & _ROW_MASK, axis=1)[:, :depth] & _ROW_MASK
