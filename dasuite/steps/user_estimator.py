"""A user's own scikit-learn classifier as a step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import clone
from sklearn.pipeline import Pipeline

from dasuite.domain import Domain, Role
from dasuite.steps import with_target
from dasuite.steps.base import RefittedClassifier, State
from dasuite.steps.margin import softmax_of_margins

_LEAD = 1e-6  # How far a predicted class is lifted above one that had a higher score.


@dataclass(eq=False)
class UserClassifier(RefittedClassifier):
    """Unless it `adapts`, it is given the source as its own target. That makes its baseline."""

    estimator: Any
    adapts: bool

    # Stored models are fitted again. Those of format 1 keep their answers, which came from the
    # scores alone, with no target for the estimator's parts.
    is_format_1 = False

    def fit(self, source: Domain, target: Domain) -> Self:
        self.model = model = clone(self.estimator)
        self.X_target = target.X if self.adapts else source.X
        if not (self.is_format_1 or hasattr(model, "predict_proba")):
            # A one-against-one SVC predicts the same, but has a score for each pair of classes.
            shapes = (name for name in model.get_params() if name.endswith("function_shape"))
            model.set_params(**dict.fromkeys(shapes, "ovr"))
        # It gets copies, because our arrays are read-only and other trials use them too.
        arrays = source.X.copy(), source.labels.copy(), self.X_target.copy()
        with_target.fit(model, *arrays, in_parts=not self.is_format_1)
        return super().fit(source, target)

    def state(self) -> State:
        return super().state() | {"X_target": self.X_target}

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        self.is_format_1 = "is_format_1" in state
        return super().restore(state)

    def transform(self, domain: Domain) -> np.ndarray:
        X = with_target.features(self.model, domain.X.copy(), self._role(domain))
        return np.asarray(X.toarray() if issparse(X) else X, dtype=float)

    def predict_proba(self, domain: Domain) -> np.ndarray:
        """Its scores as probabilities, of which the highest is always that of its `predict`."""
        role, codes = self._role(domain), np.arange(self.source.labels.max() + 1)
        predicted = np.ravel(with_target.call(self.model, "predict", domain.X.copy(), role))
        if len(predicted) != len(domain.X) or not np.isin(predicted, codes).all():
            raise ValueError(
                "`predict` must give each row one of the classes in `y`. Is the estimator, or the "
                "one inside it, a regressor? skada's adapters need `skada.make_da_pipeline`."
            )
        is_predicted = predicted[:, np.newaxis] == codes
        scores = _scores(self.model, domain.X.copy(), role)
        if scores is None or scores.shape != is_predicted.shape:
            return is_predicted.astype(float)
        return scores if self.is_format_1 else _led_by(scores, is_predicted)

    def _role(self, domain: Domain) -> Role:
        return domain.role if self.adapts else "target"


def _scores(model: Any, X: np.ndarray, role: Role) -> np.ndarray | None:
    if hasattr(model, "predict_proba"):
        return np.asarray(with_target.call(model, "predict_proba", X, role))
    if hasattr(model, "decision_function"):
        return softmax_of_margins(np.asarray(with_target.call(model, "decision_function", X, role)))
    last = model
    while isinstance(last, Pipeline | with_target.AdaptingPart):
        last = last[-1] if isinstance(last, Pipeline) else last.model_
    if hasattr(last, "predict_estimator") and hasattr(last, "estimator_"):
        # adapt's estimators only predict, but the classifier inside them has scores.
        return _scores(last.estimator_, with_target.features(model, X, role), role)
    return None


def _led_by(probabilities: np.ndarray, is_predicted: np.ndarray) -> np.ndarray:
    """Lift the predicted class just above the others, in the rows where it does not lead.

    The lead grows with its probability. With a moved threshold, the rows thus keep their order,
    and the ROC curve is the estimator's own.
    """
    overruled = (probabilities.argmax(axis=1) != is_predicted.argmax(axis=1))[:, np.newaxis]
    rows = probabilities.astype(float)
    lifted = np.where(is_predicted, rows.max(axis=1, keepdims=True) + _LEAD * (1 + rows), rows)
    return np.where(overruled, lifted / lifted.sum(axis=1, keepdims=True), rows)
