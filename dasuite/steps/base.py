"""What every step can do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from dasuite.cache import Key, derive_key
from dasuite.domain import Domain

# All that a fit has learnt, as arrays, so that a model is stored without pickle.
State = dict[str, np.ndarray]


@dataclass(eq=False)
class Step:
    """One stage of a pipeline.

    A step is a dataclass whose fields are its parameters: numbers, names or tuples of them. It
    keeps what it learns in arrays whose names end in an underscore, as in scikit-learn.

    Attributes
    ----------
    reads_labels : bool
        If false, `fit` is given no labels, and its work is shared between folds and trials. If
        true, it is given only the source rows that it may train on.
    keeps_columns : bool
        Whether the columns of its output still belong to the same views.
    learns_from_a_fold : bool
        Where the target is a fold of the source's corpus, a label-free step is given the source in
        its place, unless this is true.
    """

    reads_labels: ClassVar[bool] = False
    keeps_columns: ClassVar[bool] = False
    learns_from_a_fold: ClassVar[bool] = False

    def fit(self, source: Domain, target: Domain) -> Self:
        """Learn from both domains."""
        return self

    def transform(self, domain: Domain) -> Any:
        """The rows' new features. `domain.role` says which corpus they belong to."""
        return domain.X

    def predict_proba(self, domain: Domain) -> np.ndarray:
        """A column for each class code. Only the last step of a pipeline needs this."""
        raise NotImplementedError

    def curves(self) -> np.ndarray:
        """What training watched, with a row an epoch."""
        return np.empty((0, 0))

    def state(self) -> State:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Become the fitted step that gave this `state`."""
        vars(self).update({name: array for name, array in state.items() if name.endswith("_")})
        return self

    def fit_key(self, source: Domain, target: Domain) -> Key:
        """Names the result of `fit` in the cache: the data, the step and its parameters."""
        return derive_key(type(self), tuple(vars(self).items()), source.key, target.key)

    def output_key(self, fit_key: Key, domain: Domain) -> Key:
        """Names the result of `transform` in the cache."""
        return derive_key(fit_key, domain.role, domain.key)


@dataclass(eq=False)
class RefittedClassifier(Step):
    """A classifier that is stored as its training set, and fitted again when it is restored."""

    reads_labels = True

    def fit(self, source: Domain, target: Domain) -> Self:
        self.source = source
        return self

    def state(self) -> State:
        return {"X_source": self.source.X, "y": self.source.labels}

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        return self.fit(
            Domain(state["X_source"], "source", state["y"]), Domain(state.get("X_target"))
        )


def join_states(states: Sequence[State]) -> State:
    """Several states as one, with each name prefixed by its index."""
    return {
        f"{index}/{name}": array
        for index, state in enumerate(states)
        for name, array in state.items()
    }


def state_at(joined: Mapping[str, np.ndarray], index: int) -> State:
    prefix = f"{index}/"
    return {name.removeprefix(prefix): joined[name] for name in joined if name.startswith(prefix)}
