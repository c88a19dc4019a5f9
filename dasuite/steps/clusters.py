"""Whether rows of one class lie together, and a penalty on scores that part neighbours."""

import numpy as np
from scipy import sparse

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.folds import number_speakers
from dasuite.steps.neighbours import neighbour_order

_NEIGHBOURS, _CANDIDATES = 10, 64
_ROWS_TO_JUDGE, _ROWS_TO_LINK = 1000, 5000


def neighbour_graph(domain: Domain, n_rows: int | None = None) -> sparse.csr_array:
    """Links from rows to their nearest rows of other speakers, whose voice they do not share.

    With `n_rows`, about so many evenly spaced rows get links.
    """

    def link() -> sparse.csr_array:
        size = len(domain.X)
        rows = np.arange(0, size, -(-size // (n_rows or size)))
        speakers = np.arange(size) if domain.speakers is None else number_speakers(domain.speakers)
        order = neighbour_order(domain.X, domain.X[rows], min(size, _CANDIDATES))
        is_other = speakers[order] != speakers[rows, np.newaxis]
        row, rank = np.nonzero(is_other & (is_other.cumsum(axis=1) <= _NEIGHBOURS))
        return sparse.csr_array((np.ones(len(row)), (rows[row], order[row, rank])), (size, size))

    return cached(derive_key("neighbour graph", domain.key, n_rows or 0), link)


def neighbour_agreement(domain: Domain, y: np.ndarray) -> float:
    """How often neighbours have the same class, from 0 at chance to 1."""
    rows, neighbours = neighbour_graph(domain, _ROWS_TO_JUDGE).nonzero()
    chance = np.sum((np.bincount(y) / len(y)) ** 2)
    if not len(rows) or chance == 1:
        return 0.0
    return float((np.mean(y[rows] == y[neighbours]) - chance) / (1 - chance))


def roughness(domain: Domain) -> np.ndarray:
    """The matrix R for which wᵀRw adds up how much the scores Xw differ between neighbours."""

    def laplacian_form() -> np.ndarray:
        # An even sample stands for a large corpus, whose search would take quadratic time.
        stride = -(-len(domain.X) // _ROWS_TO_LINK)
        sample = domain.select(np.arange(len(domain.X)) % stride == 0)
        graph = neighbour_graph(sample)
        laplacian = sparse.csgraph.laplacian(links := graph.maximum(graph.T))
        return stride * sample.X.T @ (laplacian @ sample.X) / max(1, links.sum() / len(sample.X))

    return cached(derive_key("roughness", domain.key), laplacian_form)
