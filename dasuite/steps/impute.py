"""Filling blanks. Every pipeline begins with this step, so no other step meets one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.steps.base import Step


def has_blanks(domain: Domain) -> bool:
    return cached(derive_key(has_blanks, domain.key), lambda: bool(np.isnan(domain.columns).any()))


def column_means(X: np.ndarray, fallback: np.ndarray | float = 0.0) -> np.ndarray:
    """The mean of each column's values, or `fallback` where it has none."""
    means = X.mean(axis=0)
    if (partial := np.isnan(means)).any():
        counts = np.sum(~np.isnan(X[:, partial]), axis=0)
        sums, otherwise = np.nansum(X[:, partial], axis=0), np.broadcast_to(fallback, means.shape)
        means[partial] = np.where(counts, sums / np.maximum(counts, 1), otherwise[partial])
    return means


def filled(X: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """`X` with `values` in its blanks, by default its columns' means."""
    if not (blank := np.isnan(X)).any():
        return X
    return np.where(blank, column_means(X) if values is None else values, X)


@dataclass(eq=False)
class Impute(Step):
    """Fill a blank with its column's mean in its own corpus, which scaling then turns into zero.

    Each table of a pooled source counts as a corpus.
    """

    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        self.source_means_ = column_means(source.columns, column_means(target.columns))
        self.target_means_ = column_means(target.columns, self.source_means_)
        if source.corpora is not None and source.is_pooled and has_blanks(source):
            self.corpora_ = np.unique(source.corpora)
            each = (source.columns[source.corpora == corpus] for corpus in self.corpora_)
            self.corpus_means_ = np.array([column_means(X, self.source_means_) for X in each])
        return self

    def transform(self, domain: Domain) -> Any:
        X = filled(
            domain.columns, self.source_means_ if domain.role == "source" else self.target_means_
        )
        if domain.role == "source" and hasattr(self, "corpora_"):
            for corpus, means in zip(self.corpora_, self.corpus_means_, strict=True):
                rows = domain.corpora == corpus
                X[rows] = filled(domain.columns[rows], means)
        return domain.with_columns(X)
