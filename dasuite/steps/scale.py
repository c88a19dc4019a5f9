"""Standardising each feature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dasuite.cache import Key, derive_key
from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.base import Step

SCALINGS = ("per-domain", "source", "none")


def scaling_of(X: np.ndarray | Framed) -> np.ndarray:
    """Two rows: each feature's mean, and its deviation."""
    mean, deviation = X.moments() if isinstance(X, Framed) else (X.mean(axis=0), X.std(axis=0))
    # Rounding gives a constant column a tiny deviation, which must not be blown up into noise.
    constant = deviation <= len(X) * np.finfo(float).eps * np.abs(mean)
    return np.stack([mean, np.where(constant, 1.0, deviation)])


@dataclass(eq=False)
class Scale(Step):
    """Standardise each corpus by itself (`per-domain`), both by the `source`, or by `none`."""

    rule: str

    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        identity = np.repeat([[0.0], [1.0]], source.X.shape[1], axis=1)
        self.source_scaling_ = identity if self.rule == "none" else scaling_of(source.X)
        by_target = self.rule == "per-domain"
        self.target_scaling_ = scaling_of(target.X) if by_target else self.source_scaling_
        self._scaled_by = {"source": source.key, "target": (target if by_target else source).key}
        return self

    def transform(self, domain: Domain) -> Any:
        scaling = self.source_scaling_ if domain.role == "source" else self.target_scaling_
        if isinstance(domain.X, Framed):
            return domain.X.scaled_by(scaling)
        scaled = domain.X - scaling[0]
        scaled /= scaling[1]
        return scaled

    def output_key(self, fit_key: Key, domain: Domain) -> Key:
        # Two rules scale the source alike, so a method and its baseline can share what follows.
        scaled_by = fit_key and self._scaled_by[domain.role]
        return derive_key(Scale, self.rule == "none", scaled_by, domain.key)
