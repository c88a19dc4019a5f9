"""Optimal transport between two Gaussians (Flamary, Lounici and Ferrari, 2019)."""

from dataclasses import dataclass

import numpy as np

from dasuite.steps.principal import Axes
from dasuite.steps.transport import LinearMap, Transport


@dataclass(eq=False)
class MongeMap(Transport):
    """The map that gives the source the target's covariance, and moves it least."""

    reg: float

    def linear_map(self, source: Axes, target: Axes) -> LinearMap:
        # Outside the span of the corpora both covariances are `reg`, and the map is the identity.
        basis = np.linalg.qr(np.hstack([source.directions, target.directions]))[0]
        identity = np.eye(basis.shape[1])
        factors = [basis.T @ axes.directions * np.sqrt(axes.variances) for axes in (source, target)]
        source_cov, target_cov = (factor @ factor.T + self.reg * identity for factor in factors)
        root, inverse_root = _roots(source_cov, self.reg)
        inner = inverse_root @ _roots(root @ target_cov @ root, self.reg**2)[0] @ inverse_root
        return LinearMap(np.ones(()), basis, (inner - identity) @ basis.T)


def _roots(matrix: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The square root and its inverse. `least` is a known bound that rounding may cross."""
    values, vectors = np.linalg.eigh(matrix)
    roots = np.sqrt(np.maximum(values, least))
    return vectors * roots @ vectors.T, vectors / roots @ vectors.T
