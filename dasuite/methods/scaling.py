"""Standardising a corpus. A scaling is two rows: each feature's mean and its deviation."""

from typing import Any

import numpy as np

from dasuite.memo import shared
from dasuite.methods.frames import Framed
from dasuite.space import Parameter, fixed

SCALE = Parameter("scale", str, fixed("per-domain"), options=("per-domain", "source", "none"))


@shared
def scaling_of(X: np.ndarray | Framed) -> np.ndarray:
    mean, deviation = X.moments() if isinstance(X, Framed) else (X.mean(axis=0), X.std(axis=0))
    # Rounding gives a constant column a tiny deviation, which must not be blown up into noise.
    constant = deviation <= len(X) * np.finfo(float).eps * np.abs(mean)
    return np.stack([mean, np.where(constant, 1.0, deviation)])


@shared
def no_scaling(X: np.ndarray) -> np.ndarray:
    return np.stack([np.zeros(X.shape[1]), np.ones(X.shape[1])])


def scalings(rule: str, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if rule == "none":
        return no_scaling(source), no_scaling(source)
    return scaling_of(source), scaling_of(target if rule == "per-domain" else source)


@shared
def standardise(X: np.ndarray | Framed, scaling: np.ndarray) -> Any:
    if isinstance(X, Framed):
        return X.scaled_by(scaling)
    scaled = X - scaling[0]
    scaled /= scaling[1]
    return scaled
