"""`sa`: subspace alignment (Fernando et al., ICCV 2013)."""

from dataclasses import dataclass

import numpy as np

from dasuite.memo import shared
from dasuite.methods.aligner import Aligner
from dasuite.methods.base import Domain, Sizes
from dasuite.methods.principal import principal_axes
from dasuite.space import Parameter, Range


@dataclass(kw_only=True, eq=False, repr=False)
class SubspaceAlignment(Aligner):
    """Turn the source's first `dim` principal components onto the target's, then classify."""

    dim: int = 2

    parameters = (Parameter("dim", int, Range(1, 10), bounds=(1, np.inf)), *Aligner.parameters)

    @classmethod
    def limits(cls, sizes: Sizes) -> dict[str, tuple[int, str]]:
        clips = min(sizes.source, sizes.target)
        why = f"{clips} clips of {sizes.features} features span no more"
        return super().limits(sizes) | {"dim": (min(clips - 1, sizes.features), why)}

    def _align(self, source: np.ndarray, target: np.ndarray) -> None:
        self.source_mean_, source_basis = _subspace(source, self.dim)
        self.target_mean_, self.target_map_ = _subspace(target, self.dim)
        self.source_map_ = _turned(source_basis, self.target_map_)

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        if domain == "source":
            return _project(scaled, self.source_mean_, self.source_map_)
        return _project(scaled, self.target_mean_, self.target_map_)


@shared
def _subspace(X: np.ndarray, dim: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and `dim` axes. Where X spans fewer, the rest are zero rather than arbitrary."""
    axes = principal_axes(X, dim)
    basis = np.zeros((X.shape[1], dim))
    basis[:, : len(axes.variances)] = axes.directions[:, :dim]
    return axes.mean, basis


@shared
def _turned(source_basis: np.ndarray, target_basis: np.ndarray) -> np.ndarray:
    return source_basis @ (source_basis.T @ target_basis)


@shared
def _project(X: np.ndarray, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return (X - mean) @ basis
