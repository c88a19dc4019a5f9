"""Subspace alignment (Fernando et al., ICCV 2013)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.steps.principal import principal_axes


@dataclass(eq=False)
class AlignSubspaces(Step):
    """Project each corpus on `dim` principal axes, and turn the source's onto the target's."""

    dim: int

    def fit(self, source: Domain, target: Domain) -> Self:
        self.source_mean_, source_basis = self._subspace(source)
        self.target_mean_, self.target_map_ = self._subspace(target)
        self.source_map_ = source_basis @ (source_basis.T @ self.target_map_)
        return self

    def transform(self, domain: Domain) -> np.ndarray:
        if domain.role == "source":
            return (domain.X - self.source_mean_) @ self.source_map_
        return (domain.X - self.target_mean_) @ self.target_map_

    def _subspace(self, domain: Domain) -> tuple[np.ndarray, np.ndarray]:
        """The mean and `dim` axes. Where the rows span fewer, the rest are zero, not arbitrary."""
        axes = principal_axes(domain, self.dim)
        basis = np.zeros((len(axes.mean), self.dim))
        basis[:, : len(axes.variances)] = axes.directions[:, : self.dim]
        return axes.mean, basis
