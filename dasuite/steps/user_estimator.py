"""A user's own scikit-learn classifier as a step. skada's conventions are known."""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from dasuite.domain import HIDDEN, Domain
from dasuite.steps.base import RefittedClassifier, State
from dasuite.steps.margin import softmax_of_margins

_SKADA_DOMAINS = {"source": 1, "target": -2}


@dataclass(eq=False)
class UserClassifier(RefittedClassifier):
    """Unless it `adapts`, it is given the source as its own target. That makes its baseline."""

    estimator: Any
    adapts: bool

    def fit(self, source: Domain, target: Domain) -> Self:
        self.model = model = sklearn.clone(self.estimator)
        self.X_target = X_target = target.X if self.adapts else source.X
        self.is_skada = has_fit_parameter(model, "sample_domain") or _is_skada_pipeline(model)
        if self.is_skada:
            domains = np.repeat(list(_SKADA_DOMAINS.values()), [len(source.X), len(X_target)])
            y = np.r_[source.labels, np.full(len(X_target), HIDDEN)]
            with sklearn.config_context(enable_metadata_routing=True):
                model.fit(np.vstack([source.X, X_target]), y, sample_domain=domains)
        else:
            # It gets copies, because our arrays are read-only and other trials use them too.
            extra = {"X_target": X_target.copy()} if has_fit_parameter(model, "X_target") else {}
            model.fit(source.X.copy(), source.labels.copy(), **extra)
        return super().fit(source, target)

    def state(self) -> State:
        return super().state() | {"X_target": self.X_target}

    def transform(self, domain: Domain) -> np.ndarray:
        head = self.model[:-1] if isinstance(self.model, Pipeline) else ()
        if len(head) and (transform := getattr(head, "transform", None)):
            return np.asarray(self._call(transform, domain), dtype=float)
        return domain.X

    def predict_proba(self, domain: Domain) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return self._call(self.model.predict_proba, domain)
        if hasattr(self.model, "decision_function"):
            return softmax_of_margins(self._call(self.model.decision_function, domain))
        return np.eye(self.source.labels.max() + 1)[self._call(self.model.predict, domain)]

    def _call(self, method: Any, domain: Domain) -> Any:
        X, role = domain.X.copy(), domain.role if self.adapts else "target"
        if not self.is_skada:
            return method(X, **{"domain": role} if _takes(method, "domain") else {})
        with sklearn.config_context(enable_metadata_routing=True):
            extra = {"allow_source": True} if _takes(method, "allow_source") else {}
            return method(X, sample_domain=np.full(len(X), _SKADA_DOMAINS[role]), **extra)


def _is_skada_pipeline(model: Any) -> bool:
    return isinstance(model, Pipeline) and any(
        type(step).__module__.startswith("skada") for _, step in model.steps
    )


def _takes(method: Any, argument: str) -> bool:
    if argument in inspect.signature(method).parameters:
        return True
    return _is_skada_pipeline(owner := method.__self__) and bool(
        get_routing_for_object(owner).consumes(method.__name__, [argument])
    )
