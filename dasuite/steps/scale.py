"""Standardising or centring each feature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dasuite.cache import Key, derive_key
from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.base import Step


def scaling_of(X: np.ndarray | Framed) -> np.ndarray:
    """Two rows: each feature's mean, and its deviation."""
    mean, deviation = X.moments() if isinstance(X, Framed) else (X.mean(axis=0), X.std(axis=0))
    # Rounding gives a constant column a tiny deviation, which must not be blown up into noise.
    constant = deviation <= len(X) * np.finfo(float).eps * np.abs(mean)
    return np.stack([mean, np.where(constant, 1.0, deviation)])


@dataclass(eq=False)
class Scale(Step):
    """Standardise each corpus by itself (`per-domain`), or all by the `source`, or by `none`.

    `centre` subtracts each corpus's mean, and divides by nothing. Each table of a pooled source
    counts as a corpus, except for its frames. A target is always one corpus, since new rows will
    not say which table they belong to.
    """

    rule: str

    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        is_by_corpus = self.rule in ("per-domain", "centre")
        self.source_scaling_ = self._scaling(source.read())
        self.target_scaling_ = (
            self._scaling(target.read()) if is_by_corpus else self.source_scaling_
        )
        if is_by_corpus and source.is_pooled:
            self.corpora_ = np.unique(np.asarray(source.corpora))
            each = [source.columns[source.corpora == corpus] for corpus in self.corpora_]
            self.corpus_scalings_ = np.array([self._scaling(X) for X in each])
        self._scaled_by = {"source": source.key, "target": (target if is_by_corpus else source).key}
        return self

    def transform(self, domain: Domain) -> Any:
        scaling = self.source_scaling_ if domain.role == "source" else self.target_scaling_
        if isinstance(domain.X, Framed):
            scaled = domain.X.scaled_by(scaling)
            columns = scaled.vectors
        else:
            scaled = columns = domain.X - scaling[0]
            scaled /= scaling[1]
        if domain.role == "source" and hasattr(self, "corpora_"):
            for corpus, (mean, deviation) in zip(self.corpora_, self.corpus_scalings_, strict=True):
                rows = domain.corpora == corpus
                columns[rows] = (domain.columns[rows] - mean) / deviation
        return scaled

    def output_key(self, fit_key: Key, domain: Domain) -> Key:
        # Two rules may scale a source alike. A method and its baseline then share what follows.
        rule = self.rule if hasattr(self, "corpora_") else self.rule.replace("per-domain", "source")
        return derive_key(Scale, rule, fit_key and self._scaled_by[domain.role], domain.key)

    def _scaling(self, X: np.ndarray | Framed) -> np.ndarray:
        mean, deviation = scaling_of(X)
        if self.rule in ("centre", "none"):
            return np.stack([mean * (self.rule == "centre"), np.ones_like(deviation)])
        return np.stack([mean, deviation])
