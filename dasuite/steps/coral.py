"""Correlation alignment (Sun, Feng and Saenko, AAAI 2016)."""

from dataclasses import dataclass

import numpy as np

from dasuite.steps.principal import Axes
from dasuite.steps.transport import LinearMap, Transport


@dataclass(eq=False)
class AlignCorrelations(Transport):
    """Whiten the source, and colour it with the target's covariance."""

    shrinkage: float

    def linear_map(self, source: Axes, target: Axes) -> LinearMap:
        whiten, colour = self._covariance_power(source, -0.5), self._covariance_power(target, 0.5)
        through = colour.gain * whiten.right + whiten.right @ colour.left @ colour.right
        return LinearMap(
            np.asarray(whiten.gain * colour.gain),
            np.hstack([whiten.left, colour.left]),
            np.vstack([through, whiten.gain * colour.right]),
        )

    def _covariance_power(self, axes: Axes, exponent: float) -> LinearMap:
        floor = self.shrinkage * axes.variances.sum() / len(axes.mean) or 1.0
        excess = ((1 - self.shrinkage) * axes.variances + floor) ** exponent - floor**exponent
        return LinearMap(np.asarray(floor**exponent), axes.directions, (axes.directions * excess).T)
