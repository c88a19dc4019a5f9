"""Carrying the source onto the target's mean and covariance by one linear map."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.steps.principal import Axes, principal_axes


class LinearMap(NamedTuple):
    """`gain * I + left @ right`. With fewer rows than features, this is far smaller than d × d."""

    gain: np.ndarray
    left: np.ndarray
    right: np.ndarray


@dataclass(eq=False)
class Transport(Step):
    """Centre both corpora, and multiply the source by a subclass's `linear_map`."""

    keeps_columns = True

    def linear_map(self, source: Axes, target: Axes) -> LinearMap:
        raise NotImplementedError

    def fit(self, source: Domain, target: Domain) -> Self:
        source_axes, target_axes = principal_axes(source), principal_axes(target)
        self.source_mean_, self.target_mean_ = source_axes.mean, target_axes.mean
        self.gain_, self.left_, self.right_ = self.linear_map(source_axes, target_axes)
        return self

    def transform(self, domain: Domain) -> np.ndarray:
        if domain.role == "target":
            return domain.X - self.target_mean_
        centred = domain.X - self.source_mean_
        return self.gain_ * centred + centred @ self.left_ @ self.right_
