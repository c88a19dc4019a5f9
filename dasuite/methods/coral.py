"""`coral`: correlation alignment (Sun, Feng and Saenko, AAAI 2016)."""

from dataclasses import dataclass

import numpy as np

from dasuite.memo import shared
from dasuite.methods.principal import principal_axes
from dasuite.methods.transport import LinearMap, Transport
from dasuite.space import Choice, Parameter

_SHRINKAGES = Choice((0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97))


@dataclass(kw_only=True, eq=False, repr=False)
class CORAL(Transport):
    """Whiten the source, and colour it with the target's covariance.

    Each covariance is first moved by `shrinkage` toward its mean variance times the identity.
    """

    shrinkage: float = 0.5

    parameters = (
        Parameter("shrinkage", float, _SHRINKAGES, bounds=(1e-9, 1), simpler="high"),
        *Transport.parameters,
    )

    def _map(self, source: np.ndarray, target: np.ndarray) -> LinearMap:
        return _coral(source, target, self.shrinkage)


@shared
def _coral(source: np.ndarray, target: np.ndarray, shrinkage: float) -> LinearMap:
    whiten, colour = _power(source, shrinkage, -0.5), _power(target, shrinkage, 0.5)
    through = colour.gain * whiten.right + whiten.right @ colour.left @ colour.right
    return LinearMap(
        np.asarray(whiten.gain * colour.gain),
        np.hstack([whiten.left, colour.left]),
        np.vstack([through, whiten.gain * colour.right]),
    )


def _power(X: np.ndarray, shrinkage: float, exponent: float) -> LinearMap:
    """A power of X's shrunk covariance."""
    _, variances, directions = principal_axes(X)
    floor = shrinkage * variances.sum() / X.shape[1] or 1.0
    excess = ((1 - shrinkage) * variances + floor) ** exponent - floor**exponent
    return LinearMap(np.asarray(floor**exponent), directions, (directions * excess).T)
