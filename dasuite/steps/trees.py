"""Gradient-boosted trees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from dasuite.domain import Domain
from dasuite.steps.base import RefittedClassifier

_ROWS_A_LEAF = 20  # This is scikit-learn's default, with which a small corpus would get no split.


@dataclass(eq=False)
class BoostedTrees(RefittedClassifier):
    """scikit-learn's `HistGradientBoostingClassifier`, with `n_trees` rounds."""

    max_depth: int
    n_trees: int
    learning_rate: float
    is_balanced: bool

    def fit(self, source: Domain, target: Domain) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier

        model = HistGradientBoostingClassifier(
            max_depth=self.max_depth,
            max_iter=self.n_trees,
            learning_rate=self.learning_rate,
            class_weight="balanced" if self.is_balanced else None,
            min_samples_leaf=min(_ROWS_A_LEAF, max(1, len(source.labels) // 10)),
            early_stopping=False,  # Its split would put a speaker on both sides.
            random_state=0,
        )
        self.model = model.fit(source.X, source.labels)
        return super().fit(source, target)

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        with threadpool_limits(1):  # As on a worker, so that sums round alike.
            return super().restore(state)

    def predict_proba(self, domain: Domain) -> np.ndarray:
        return self.model.predict_proba(domain.X)
