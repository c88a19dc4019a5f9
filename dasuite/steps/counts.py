"""Preparing sparse counts, such as bags of words, for standardisation."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.base import Step

COUNT_RULES = ("compress", "keep")
# A column is rare if the source rows that use it are below both limits.
_MIN_ROWS, _MIN_SHARE = 5, 0.01


def is_sparse_counts(X: np.ndarray) -> bool:
    """Whether no value is negative, and most are zero."""
    return bool(np.count_nonzero(X) < X.size / 2 and X.min() >= 0)


@dataclass(eq=False)
class CompressCounts(Step):
    """Take the square root of sparse counts, and set their rare columns to zero.

    The square root evens out the variance of counts. A word that the source hardly uses cannot be
    learnt, and standardising would make it the largest value of any row that has it. The source
    alone decides, view by view, and views that are not sparse counts pass unchanged.
    """

    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        X = source.columns
        widths = list(source.views.values()) or [X.shape[1]]
        views = np.split(X, np.cumsum(widths)[:-1], axis=1)
        self.is_count_ = np.repeat([is_sparse_counts(view) for view in views], widths)
        min_rows = min(_MIN_ROWS, _MIN_SHARE * len(X))
        self.is_rare_ = self.is_count_ & (np.count_nonzero(X, axis=0) < min_rows)
        return self

    def transform(self, domain: Domain) -> Any:
        if not self.is_count_.any():
            return domain.X
        X = domain.columns.astype(float)
        # New rows may hold negative values, although the source had none.
        np.sqrt(np.abs(X), out=X, where=self.is_count_)
        np.copysign(X, domain.columns, out=X)
        X[:, self.is_rare_] = 0
        return replace(domain.X, vectors=X) if isinstance(domain.X, Framed) else X
