"""Handing the target to a user's estimator, or to whichever of its parts can adapt to it.

Estimators ask for the target in three ways. Ours take `X_target` and adapt's take `Xt`, and both
are told a row's `domain`. skada's take both corpora as one array, with a `sample_domain`.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, Self

import joblib
import numpy as np
from sklearn import clone, config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from dasuite.domain import HIDDEN, Role

_SKADA_DOMAINS = {"source": 1, "target": -2}
# A wrapper passes on nothing but the rows, so its parts look up here whose rows they are.
_role: ContextVar[Role] = ContextVar("role")


def fit(model: Any, X: Any, y: np.ndarray, X_target: Any, in_parts: bool = True) -> None:
    """Fit `model` in place. With `in_parts`, its parts that adapt become `AdaptingPart`s."""
    if _is_skada(model):
        if any(_target_argument(part) for part in model.get_params().values() if _fits(part)):
            raise ValueError("skada hands on neither `X_target` nor `Xt`. Use `make_pipeline`.")
        domains = np.repeat(list(_SKADA_DOMAINS.values()), [len(X), len(X_target)])
        masked = np.r_[y, np.full(len(X_target), HIDDEN)]
        with config_context(enable_metadata_routing=True):
            model.fit(np.vstack([X, X_target]), masked, sample_domain=domains)
    elif argument := _target_argument(model):
        model.fit(X, y, **{argument: X_target})
    elif not (in_parts and (parts := _adapting_parts(model))):
        model.fit(X, y)
    else:
        for name, part in parts.items():
            model.set_params(**{name: AdaptingPart(part, _target_before(model, name, X_target))})
        if isinstance(model, Pipeline):
            # `_target_before` transforms the target, and a pipeline's cache would overlook it.
            model.set_params(transform_input=None, memory=None)
        with _rows_of("source", model):
            model.fit(X, y)


def call(model: Any, name: str, X: Any, role: Role) -> Any:
    """The result of the fitted `model`'s method `name`, on rows of the corpus in this role."""
    method, is_skada = getattr(model, name), _is_skada(model)
    offered: dict[str, Any] = {"domain": role}
    if is_skada:
        offered = {"sample_domain": np.full(len(X), _SKADA_DOMAINS[role]), "allow_source": True}
    with config_context(enable_metadata_routing=is_skada or None), _rows_of(role, model):
        taken = set(inspect.signature(method).parameters)
        if is_skada and isinstance(model, Pipeline):
            taken |= get_routing_for_object(model).consumes(name, offered)
        return method(X, **{key: offered[key] for key in offered.keys() & taken})


def features(model: Any, X: Any, role: Role) -> Any:
    """The rows as the classifier at the end of `model` sees them, as far as that can be told."""
    if isinstance(model, AdaptingPart):
        return features(model.model_, X, role)
    if isinstance(model, Pipeline):
        if head := model[:-1]:
            if not hasattr(head, "transform"):
                return X
            X = call(head, "transform", X, role)
        return features(model[-1], X, role)
    is_aligner = _target_argument(model) and hasattr(model, "transform")
    return call(model, "transform", X, role) if is_aligner else X


class AdaptingPart(ClassifierMixin, BaseEstimator):
    """An estimator that adapts, as a plain one that a pipeline, search or ensemble can hold.

    `target` is a function, since a pipeline's earlier steps must be fitted before it is called.
    """

    def __init__(self, estimator: Any, target: Callable[[], Any]) -> None:
        self.estimator = estimator
        self.target = target

    def set_params(self, **params: Any) -> Self:
        """A search names the parameters of the estimator that it was given."""
        self.estimator.set_params(**params)
        return self

    def fit(self, X: Any, y: np.ndarray) -> Self:
        X_target = self.target()
        if X.shape[1] != X_target.shape[1]:
            raise ValueError(
                f"{type(self.estimator).__name__} is given other columns than the target has. "
                "Only a Pipeline can change them ahead of an estimator that adapts."
            )
        self.model_, self.classes_ = clone(self.estimator), np.unique(y)
        fit(self.model_, X, y, X_target)
        return self

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        is_method = name in ("transform", "predict", "predict_proba", "decision_function")
        if not (is_method and hasattr(self.estimator, name)):
            raise AttributeError(name)

        def method(X: Any) -> Any:
            return call(self.model_, name, X, _role.get())

        method.__name__ = name  # scikit-learn tells scores from probabilities by it.
        return method


def _target_before(model: Any, name: str, X_target: Any) -> Callable[[], Any]:
    """A function that gives the target as it reaches the part `name`."""

    def target() -> Any:
        index = list(model.named_steps).index(name) if isinstance(model, Pipeline) else 0
        X = X_target.copy()
        return call(model[:index], "transform", X, "target") if index else X

    return target


def _target_argument(model: Any) -> str | None:
    return next((name for name in ("X_target", "Xt") if has_fit_parameter(model, name)), None)


def _is_skada(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return any(type(step).__module__.startswith("skada") for _, step in model.steps)
    return has_fit_parameter(model, "sample_domain")


def _parts(model: Any) -> dict[str, Any]:
    params = model.get_params().items() if hasattr(model, "get_params") else ()
    return {name: part for name, part in params if "__" not in name and _fits(part)}


def _fits(value: Any) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)


def _adapting_parts(model: Any) -> dict[str, Any]:
    return {
        name: part
        for name, part in _parts(model).items()
        if _is_skada(part) or _target_argument(part) or _adapting_parts(part)
    }


@contextmanager
def _rows_of(role: Role, model: Any) -> Iterator[None]:
    # Another thread or process would not see the role.
    is_needed = any(isinstance(part, AdaptingPart) for part in _parts(model).values())
    token = _role.set(role)
    try:
        with joblib.parallel_config("sequential") if is_needed else nullcontext():
            yield
    finally:
        _role.reset(token)
