"""Evening out features that measure a size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dasuite.domain import Domain
from dasuite.steps.base import Step

_MOST_OF_OTHER_SIGN = 0.05


@dataclass(eq=False)
class RootOfMagnitudes(Step):
    """Take the square root of each feature that hardly ever changes its sign in the source.

    Counts, energies and sensor readings have long tails, and a few rows would set their scale.
    """

    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        rarer_sign = np.minimum((source.X > 0).mean(axis=0), (source.X < 0).mean(axis=0))
        self.is_magnitude_ = rarer_sign <= _MOST_OF_OTHER_SIGN
        return self

    def transform(self, domain: Domain) -> np.ndarray:
        return signed_root(domain.X, self.is_magnitude_)


def signed_root(X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy with the square root of the flagged `columns`. A negative value keeps its sign."""
    roots = np.abs(X, dtype=float)
    np.sqrt(roots, out=roots, where=columns)
    return np.copysign(roots, X, out=roots)
