"""A user's own scikit-learn classifier as a method."""

import contextlib
import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import joblib
from sklearn import clone

from dasuite.digests import fingerprint
from dasuite.methods.base import Method
from dasuite.parameters import WORDS, Parameter, Params
from dasuite.steps import Pipeline, Scale
from dasuite.steps.user_estimator import UserClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class UserMethod(Method):
    """Scale, and then fit `estimator`. A study may set whatever its `set_params` takes."""

    estimator: Any = None

    default_trials = 50
    trials_per_job = 1

    @property
    def revision(self) -> str:
        """Other settings, or other code, make another method."""
        return fingerprint(_describe(self.estimator))

    def pipeline(self, views: Mapping[str, int]) -> Pipeline:
        classifier = UserClassifier(self.estimator, adapts=True)
        return Pipeline([*self.scaled(), classifier], transductive=False)

    def baseline(self, views: Mapping[str, int]) -> Pipeline:
        classifier = UserClassifier(self.estimator, adapts=False)
        return Pipeline([Scale("per-domain"), classifier], transductive=False)

    def parameters(self, views: Collection[str]) -> list[Parameter]:
        names = [name for name in self.estimator.get_params() if name != "scale"]
        # adapt lists its parameters in another order in each process. Steps keep their order.
        owners = [name.rpartition("__")[0] for name in names]
        ordered = sorted(zip(map(owners.index, owners), names, strict=True))
        return [Parameter(name=name) for _, name in ordered] + super().parameters(views)

    def with_params(self, params: Params, views: Collection[str], seed: int) -> Self:
        settings: dict[str, Any] = {
            name: seed
            for name, value in self.estimator.get_params().items()
            if name.endswith("random_state") and value is None
        }
        settings |= {k: WORDS.get(str(v), v) for k, v in params.items() if k != "scale"}
        estimator = clone(self.estimator).set_params(**settings)
        return replace(super().with_params(params, views, seed), estimator=estimator)


def _describe(value: Any) -> Any:
    """An estimator's classes, their code and their settings, as JSON can hold them."""
    if isinstance(value, type) or inspect.isroutine(value):
        code = None
        with contextlib.suppress(OSError, TypeError):  # What was typed at a prompt has no file.
            code = inspect.getsource(value)
        return [value.__module__, value.__qualname__, code]
    if hasattr(value, "get_params"):
        settings = dict(sorted(value.get_params(deep=False).items()))
        return [_describe(type(value)), _describe(settings)]
    if isinstance(value, Mapping):
        return {str(name): _describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_describe, value))
    return value if isinstance(value, str | int | float | None) else joblib.hash(value)
