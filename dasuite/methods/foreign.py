"""A user's own scikit-learn classifier as a method. skada's conventions are known."""

import contextlib
import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import cloudpickle
import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from dasuite.memo import fingerprint
from dasuite.methods.base import Domain, Method
from dasuite.methods.classifiers import margin_shares
from dasuite.methods.scaling import SCALE
from dasuite.space import WORDS, Choice, Parameter, Value

_SKADA_DOMAINS = {"source": 1, "target": -2}


@dataclass(kw_only=True, eq=False, repr=False)
class Foreign(Method):
    """A `blind` one is given the source as its own target, and so has nothing to adapt to.

    We cannot store what it learnt without pickle. So its state is its data, and it is refitted.
    """

    estimator: Any = None
    blind: bool = False

    parameters = (SCALE,)
    budget = 50
    trials_a_job = 1

    def unadapted(self) -> Method:
        return replace(self, blind=True, scale="per-domain")

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        super().restore(state)
        self._fit(self.source_, self.codes_, self.target_, False)
        return self

    def _fit(self, source: np.ndarray, y: np.ndarray, target: np.ndarray, held_out: bool) -> None:
        self.source_, self.codes_, self.target_ = source, y, source if self.blind else target
        self.model_ = model = sklearn.clone(self.estimator)
        target = self.target_
        self.stacks_ = has_fit_parameter(model, "sample_domain") or _routes_domains(model)
        # Copies: our arrays are read-only, and shared with other trials.
        if self.stacks_:
            domains = np.repeat(list(_SKADA_DOMAINS.values()), [len(source), len(target)])
            masked = np.r_[y, np.full(len(target), -1)]
            with _routing():
                model.fit(np.vstack([source, target]), masked, sample_domain=domains)
        else:
            given = {"X_target": target.copy()} if has_fit_parameter(model, "X_target") else {}
            model.fit(source.copy(), y.copy(), **given)

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        steps = self.model_[:-1] if isinstance(self.model_, Pipeline) else ()
        if len(steps) and (transform := getattr(steps, "transform", None)):
            return np.asarray(self._call(transform, scaled, domain), dtype=float)
        return scaled

    def _probabilities(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        if hasattr(self.model_, "predict_proba"):
            return self._call(self.model_.predict_proba, scaled, domain)
        if hasattr(self.model_, "decision_function"):
            return margin_shares(self._call(self.model_.decision_function, scaled, domain))
        return np.eye(len(self.classes_))[self._call(self.model_.predict, scaled, domain)]

    def _call(self, method: Any, rows: np.ndarray, domain: Domain) -> Any:
        side = "target" if self.blind else domain
        if not self.stacks_:
            return method(rows.copy(), **{"domain": side} if _takes(method, "domain") else {})
        with _routing():
            given = {"allow_source": True} if _takes(method, "allow_source") else {}
            domains = np.full(len(rows), _SKADA_DOMAINS[side])
            return method(rows.copy(), sample_domain=domains, **given)


def _routing() -> Any:
    """skada needs it, and turns it on only as it is imported."""
    return sklearn.config_context(enable_metadata_routing=True)


def _routes_domains(model: Any) -> bool:
    return isinstance(model, Pipeline) and any(
        type(step).__module__.startswith("skada") for _, step in model.steps
    )


def _takes(method: Any, argument: str) -> bool:
    if argument in inspect.signature(method).parameters:
        return True
    return _routes_domains(owner := method.__self__) and bool(
        get_routing_for_object(owner).consumes(method.__name__, [argument])
    )


@dataclass(frozen=True)
class Registered:
    """A user's estimator on its way to the workers, and the parameters that a study sets."""

    digest: str
    pickled: bytes = field(repr=False)
    names: tuple[str, ...] = field(repr=False)

    @classmethod
    def of(cls, estimator: Any) -> Self:
        settings = estimator.get_params(deep=True)
        code = []
        for part in (estimator, *settings.values()):
            if hasattr(part, "fit"):
                with contextlib.suppress(OSError, TypeError):  # typed at a prompt
                    code.append(inspect.getsource(type(part)))
        described = re.sub(r" at 0x\w+", "", repr((type(estimator), settings)))
        return cls(fingerprint(described, code), cloudpickle.dumps(estimator), tuple(settings))

    def only(self, names: Iterable[str]) -> Self:
        return replace(self, names=tuple(names))

    @property
    def parameters(self) -> list[Parameter]:
        own = [name for name in self.names if name != SCALE.name]
        return [*(Parameter(name, object, Choice(())) for name in own), SCALE]

    def at(self, point: Mapping[str, Value], seed: int) -> Foreign:
        estimator = cloudpickle.loads(self.pickled)
        unseeded = [
            name
            for name, value in estimator.get_params(deep=True).items()
            if name.endswith("random_state") and value is None
        ]
        given = {k: WORDS.get(str(v), v) for k, v in point.items() if k != SCALE.name}
        estimator.set_params(**dict.fromkeys(unseeded, seed) | given)
        return Foreign(estimator=estimator, scale=str(point.get(SCALE.name, "per-domain")))


# By the name that `dasuite.register` gave. Only this process knows them.
REGISTERED: dict[str, Registered] = {}
