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
        X = np.abs(domain.X)
        np.sqrt(X, out=X, where=self.is_magnitude_)
        return np.copysign(X, domain.X, out=X)
