"""Scaling sparse counts, such as bags of words."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dasuite.cache import Key, derive_key
from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.magnitudes import signed_root
from dasuite.steps.scale import Scale

COUNT_RULES = ("compress", "keep")
# A column is rare if the source rows that use it are below both limits.
_MIN_ROWS, _MIN_SHARE = 5, 0.01


def is_sparse_counts(X: np.ndarray) -> bool:
    """Whether no value is negative, and most but not all are zero."""
    return bool(0 < np.count_nonzero(X) < X.size / 2 and X.min() >= 0)


@dataclass(eq=False)
class ScaleWithCounts(Scale):
    """Scale as `Scale` does, but treat each view of sparse counts as counts.

    Such a view is replaced by its square root, which evens out the variance of counts. Columns
    that the source hardly uses are set to zero, since only an adversary would train their weights.
    Standardising would make a rare word the largest value of any row that has it, so no column is
    divided by less than the view's median nonzero value. The source alone decides all this.
    `widths` holds each view's number of columns.
    """

    widths: tuple[int, ...]

    def fit(self, source: Domain, target: Domain) -> Self:
        X = source.columns
        views = np.split(X, np.cumsum(self.widths, dtype=int)[:-1], axis=1)
        floors = [np.median(view[view > 0]) if is_sparse_counts(view) else 0 for view in views]
        self.floor_ = np.repeat(np.sqrt(floors), [view.shape[1] for view in views])
        min_rows = min(_MIN_ROWS, _MIN_SHARE * len(X))
        self.is_rare_ = (self.floor_ > 0) & (np.count_nonzero(X, axis=0) < min_rows)
        return super().fit(self._compressed(source), self._compressed(target))

    def transform(self, domain: Domain) -> Any:
        return super().transform(self._compressed(domain))

    def output_key(self, fit_key: Key, domain: Domain) -> Key:
        decided_by = fit_key and self._scaled_by["source"]
        return derive_key(self.widths, decided_by, super().output_key(fit_key, domain))

    def _scaling(self, X: np.ndarray | Framed) -> np.ndarray:
        scaling = super()._scaling(X)
        if self.rule not in ("centre", "none"):
            deviation = scaling[1, : len(self.floor_)]  # Any further columns are those of frames.
            np.maximum(deviation, self.floor_, out=deviation)
        return scaling

    def _compressed(self, domain: Domain) -> Domain:
        if not self.floor_.any():
            return domain
        X = signed_root(domain.columns, self.floor_ > 0)
        X[:, self.is_rare_] = 0
        return replace(domain, features=domain.with_columns(X))
