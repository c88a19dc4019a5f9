"""The classifiers that follow an alignment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from dasuite.memo import is_frozen, shared
from dasuite.methods.neighbours import neighbour_order
from dasuite.space import Choice, Parameter, Range, fixed

CLASSIFIER_PARAMETERS = (
    Parameter(
        "classifier", str, fixed("knn"), options=("knn", "logistic", "svm"), shapes_features=False
    ),
    Parameter(
        "k",
        int,
        Range(1, 30),
        bounds=(1, np.inf),
        simpler="high",
        when=("classifier", ("knn",)),
        shapes_features=False,
    ),
    Parameter(
        "C",
        float,
        Choice((0.01, 0.1, 1.0, 10.0, 100.0)),
        bounds=(1e-9, 1e9),
        when=("classifier", ("logistic", "svm")),
        shapes_features=False,
    ),
)


def fit_classifier(
    kind: str, k: int, C: float, rows: np.ndarray, codes: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from rows to class probabilities."""
    if kind != "knn":
        return _fit_margin(kind, C, rows, codes)
    if k > len(rows):
        raise ValueError(f"k must not exceed the number of training rows, {len(rows)}; got {k}.")
    return _Neighbours(rows, codes, k)


@dataclass(frozen=True)
class _Neighbours:
    rows: np.ndarray
    codes: np.ndarray
    k: int

    def __call__(self, queries: np.ndarray) -> np.ndarray:
        # In a sweep, a round number of neighbours lets every k up to it share one search.
        rounded = max(32, 2 ** int(self.k - 1).bit_length())
        depth = min(len(self.rows), rounded if is_frozen(queries) else self.k)
        votes = self.codes[neighbour_order(self.rows, queries, depth)[:, : self.k]]
        shares = [(votes == code).mean(axis=1) for code in range(self.codes.max() + 1)]
        return np.column_stack(shares)


@dataclass(frozen=True)
class _Margin:
    """The softmax of a model's margins: exact for logistic regression, uncalibrated for an SVM."""

    model: Any

    def __call__(self, queries: np.ndarray) -> np.ndarray:
        return margin_shares(self.model.decision_function(queries))


def margin_shares(margins: np.ndarray) -> np.ndarray:
    if margins.ndim == 1:
        margins = np.column_stack([np.zeros_like(margins), margins])
    return softmax(margins, axis=1)


@shared
def _fit_margin(kind: str, C: float, rows: np.ndarray, codes: np.ndarray) -> _Margin:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    model = SVC(C=C) if kind == "svm" else LogisticRegression(C=C, max_iter=1000)
    return _Margin(model.fit(rows, codes))
