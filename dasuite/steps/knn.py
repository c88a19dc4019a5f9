"""The k-nearest-neighbour classifier."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.steps.base import RefittedClassifier
from dasuite.steps.neighbours import neighbour_order


@dataclass(eq=False)
class KNN(RefittedClassifier):
    """A class's probability is its share of the `k` nearest source rows."""

    k: int

    def fit(self, source: Domain, target: Domain) -> Self:
        if self.k > (n_rows := len(source.labels)):
            raise ValueError(f"k must not exceed the {n_rows} training rows; got {self.k}.")
        return super().fit(source, target)

    def predict_proba(self, domain: Domain) -> np.ndarray:
        y = self.source.labels
        # In a sweep, a round number of neighbours lets every k up to it share one search.
        rounded = max(32, 2 ** int(self.k - 1).bit_length())
        depth = min(len(y), rounded if domain.key else self.k)
        key = derive_key("neighbours", self.source.key, domain.key, depth)
        order = cached(key, lambda: neighbour_order(self.source.read(), domain.read(), depth))
        votes = y[order[:, : self.k]]
        return np.column_stack([(votes == code).mean(axis=1) for code in range(y.max() + 1)])
