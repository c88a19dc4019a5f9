"""The contract that every method keeps."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from dasuite.memo import shared, unless_frozen
from dasuite.methods.scaling import scalings, standardise
from dasuite.space import Parameter, Point, Value

Domain = Literal["source", "target"]
State = dict[str, np.ndarray]


class Sizes(NamedTuple):
    """What a method has to work with: clips in each corpus, and in the smallest training fold."""

    source: int
    target: int
    training: int
    features: int


def joined_states(states: Iterable[State]) -> State:
    return {f"{at}/{name}": array for at, own in enumerate(states) for name, array in own.items()}


def state_at(joined: Mapping[str, np.ndarray], place: int) -> State:
    prefix = f"{place}/"
    return {name[len(prefix) :]: joined[name] for name in joined if name.startswith(prefix)}


@shared
def encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    return classes, codes


@shared
def split(rows: Any, folds: np.ndarray, fold: int) -> tuple[Any, Any]:
    """The rows outside a fold, and those in it."""
    return rows[folds != fold], rows[folds == fold]


@dataclass(kw_only=True, eq=False, repr=False)
class Method(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier that is fitted on a labelled source and an unlabelled target.

    New rows are taken as more of the target unless `domain="source"` says otherwise. Subclasses
    see standardised arrays and class codes, and keep what they learn in arrays named `*_`.
    """

    scale: str = "per-domain"

    parameters: ClassVar[tuple[Parameter, ...]]
    budget: ClassVar[int] = 300
    trials_a_job: ClassVar[int] = 30
    fuses_late: ClassVar[bool] = False
    presets: ClassVar[Mapping[str, Point]] = {}
    view: ClassVar[str] = "all"  # for a study that names none
    packages: ClassVar[tuple[str, ...]] = ()  # that serving its model needs, beyond the usual

    @classmethod
    def parameters_for(cls, modalities: Collection[str]) -> list[Parameter]:
        return list(cls.parameters)

    @classmethod
    def at(cls, point: Mapping[str, Value], modalities: Mapping[str, int], seed: int) -> Self:
        """The estimator for a point of the search space, on modalities of so many columns."""
        given = [p for p in cls.parameters if p.name in point]
        arguments: dict[str, Any] = {p.argument or p.name: point[p.name] for p in given}
        context: dict[str, Any] = {
            "modalities": tuple(modalities.values()) or None,
            "random_state": seed,
        }
        takes = {field.name for field in fields(cls)}
        return cls(**arguments | {name: own for name, own in context.items() if name in takes})

    @property
    def adapts(self) -> bool:
        """False where `unadapted` would learn the very same."""
        return True

    @property
    def views(self) -> list[str]:
        """Those whose frames it reads."""
        return []

    def fit(self, X: Any, y: Any, X_target: Any = None, held_out: bool = False) -> Self:
        """`held_out` says that `X_target` is a fold of the source's own corpus.

        That is too small to estimate from, so scaling and subspaces then come from `X`.
        """
        for parameter in self.parameters:
            parameter.value(getattr(self, parameter.argument or parameter.name))
        X, y = self._checked_source(X, y)
        target = X if X_target is None else self._checked(X_target)
        self.classes_, codes = encode(y)
        if len(self.classes_) < 2:
            raise ValueError("y must hold two or more classes, but holds only 1 class.")
        both = scalings(self.scale, X, X if held_out else target)
        self.source_scaling_, self.target_scaling_ = both
        self._fit(standardise(X, both[0]), codes, standardise(target, both[1]), held_out)
        return self

    def transform(self, X: Any, domain: Domain = "target") -> np.ndarray:
        """The features that the classifier sees."""
        return self._features(self._scaled(X, domain), domain)

    def fit_transform(self, X: Any, y: Any = None, X_target: Any = None) -> np.ndarray:
        return self.fit(X, y, X_target).transform(X, "source")

    def predict_proba(self, X: Any, domain: Domain = "target") -> np.ndarray:
        return self._probabilities(self._scaled(X, domain), domain)

    def predict(self, X: Any, domain: Domain = "target") -> np.ndarray:
        best = self.predict_proba(X, domain).argmax(axis=1)
        return self.classes_[best]

    def out_of_fold(self, X: Any, y: np.ndarray, X_target: Any, folds: np.ndarray) -> np.ndarray:
        """After `fit` on the same arrays: each source row's probabilities, learnt without its fold.

        Every class must be in every training set.
        """
        probabilities = np.empty((len(X), len(self.classes_)))
        for fold in np.unique(folds).tolist():
            training, held = split(X, folds, fold)
            model = clone(self).fit(training, split(y, folds, fold)[0], X_target)
            probabilities[folds == fold] = model.predict_proba(held, "source")
        return probabilities

    def unadapted(self) -> "Method":
        """The same classifier with no adaptation but per-domain scaling: the baselines' model."""
        raise NotImplementedError

    def fit_unadapted(self, X: Any, y: Any, X_target: Any) -> "Method":
        """After `fit` on the same arrays."""
        return self.unadapted().fit(X, y, X_target)

    def curves(self, modalities: Sequence[str]) -> dict[str, np.ndarray]:
        """What its training watched, by epoch."""
        return {}

    @classmethod
    def limits(cls, sizes: Sizes) -> dict[str, tuple[int, str]]:
        """The largest value that the data support for a parameter, and why."""
        return {}

    def state(self) -> State:
        """All that `fit` learnt, as arrays, so that a model is stored without pickle."""
        check_is_fitted(self)
        return {k: v for k, v in vars(self).items() if k[-1] == "_" and isinstance(v, np.ndarray)}

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        for name, array in state.items():
            if name.endswith("_") and not name.startswith("_"):
                setattr(self, name, array)
        self.n_features_in_ = self.source_scaling_.shape[1]
        return self

    def _fit(self, source: np.ndarray, y: np.ndarray, target: np.ndarray, held_out: bool) -> None:
        raise NotImplementedError

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        raise NotImplementedError

    def _probabilities(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        raise NotImplementedError

    def _checked(self, X: Any) -> np.ndarray:
        return unless_frozen(X, validate_data(self, X, dtype=float, reset=False))

    def _checked_source(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        rows, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        return unless_frozen(X, rows), unless_frozen(y, labels)

    def _scaled(self, X: Any, domain: Domain) -> np.ndarray:
        check_is_fitted(self)
        if domain not in ("source", "target"):
            raise ValueError(f"domain must be 'source' or 'target', got {domain!r}.")
        scaling = self.source_scaling_ if domain == "source" else self.target_scaling_
        return standardise(self._checked(X), scaling)
