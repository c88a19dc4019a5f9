"""`linear-ot`: optimal transport between Gaussians (Flamary, Lounici and Ferrari, 2019)."""

from dataclasses import dataclass

import numpy as np

from dasuite.memo import shared
from dasuite.methods.principal import principal_axes
from dasuite.methods.transport import LinearMap, Transport
from dasuite.space import Choice, Parameter

_RIDGES = Choice((0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0))


@dataclass(kw_only=True, eq=False, repr=False)
class LinearOT(Transport):
    """The map that gives the source the target's covariance and moves it least.

    `reg` is added to the diagonal of both covariances.
    """

    reg: float = 1.0

    parameters = (
        Parameter("reg", float, _RIDGES, bounds=(1e-9, 1e9), simpler="high"),
        *Transport.parameters,
    )

    def _map(self, source: np.ndarray, target: np.ndarray) -> LinearMap:
        return _monge(source, target, self.reg)


@shared
def _monge(source: np.ndarray, target: np.ndarray, reg: float) -> LinearMap:
    # Outside the span of the two corpora both covariances are `reg`, and the map is the identity.
    both = principal_axes(source), principal_axes(target)
    basis = np.linalg.qr(np.hstack([axes.directions for axes in both]))[0]
    identity = np.eye(basis.shape[1])
    factors = [basis.T @ axes.directions * np.sqrt(axes.variances) for axes in both]
    ours, theirs = (factor @ factor.T + reg * identity for factor in factors)
    root, inverse_root = _roots(ours, reg)
    inner = inverse_root @ _roots(root @ theirs @ root, reg**2)[0] @ inverse_root
    return LinearMap(np.ones(()), basis, (inner - identity) @ basis.T)


def _roots(matrix: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The square root and its inverse. `least` is a known bound that rounding may cross."""
    values, vectors = np.linalg.eigh(matrix)
    roots = np.sqrt(np.maximum(values, least))
    return vectors * roots @ vectors.T, vectors / roots @ vectors.T
