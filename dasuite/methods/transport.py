"""Methods that carry the source onto the target's mean and covariance by one linear map."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.memo import shared
from dasuite.methods.aligner import Aligner
from dasuite.methods.base import Domain


class LinearMap(NamedTuple):
    """`gain * I + left @ right`. With fewer clips than features this is far smaller than d × d."""

    gain: np.ndarray
    left: np.ndarray
    right: np.ndarray


@dataclass(kw_only=True, eq=False, repr=False)
class Transport(Aligner):
    """Both corpora are centred, and the source is then multiplied by a subclass's `_map`."""

    def _map(self, source: np.ndarray, target: np.ndarray) -> LinearMap:
        raise NotImplementedError

    def _align(self, source: np.ndarray, target: np.ndarray) -> None:
        self.source_mean_, self.target_mean_ = _mean(source), _mean(target)
        self.gain_, self.left_, self.right_ = self._map(source, target)

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        if domain == "target":
            return _centred(scaled, self.target_mean_)
        return _mapped(scaled, self.source_mean_, self.gain_, self.left_, self.right_)


@shared
def _mean(X: np.ndarray) -> np.ndarray:
    return X.mean(axis=0)


@shared
def _centred(X: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return X - mean


@shared
def _mapped(
    X: np.ndarray, mean: np.ndarray, gain: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    centred = X - mean
    return gain * centred + centred @ left @ right
