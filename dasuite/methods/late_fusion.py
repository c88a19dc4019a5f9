"""Late fusion: one model a modality, with their probabilities averaged."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from dasuite.memo import shared
from dasuite.methods.base import Domain, Method, State, joined_states, state_at


@shared
def _columns(X: np.ndarray, first: int, last: int) -> np.ndarray:
    return X[:, first:last].copy()


@shared
def _side_by_side(*blocks: np.ndarray) -> np.ndarray:
    return np.hstack(blocks)


class LateFusion(Method):
    """`members[i]` sees the next `modalities[i]` columns, and scales them itself."""

    def __init__(self, members: Sequence[Method], modalities: Sequence[int]) -> None:
        self.members = members
        self.modalities = modalities

    def fit(self, X: Any, y: Any, X_target: Any = None, held_out: bool = False) -> Self:
        X, y = self._checked_source(X, y)
        if sum(self.modalities) != X.shape[1]:
            raise ValueError(f"modalities add up to {sum(self.modalities)}, not {X.shape[1]}.")
        target = X if X_target is None else self._checked(X_target)
        self.members_ = [clone(member) for member in self.members]
        for member, own_source, own_target in self._each(X, target):
            member.fit(own_source, y, own_target, held_out)
        self.classes_ = self.members_[0].classes_
        return self

    def transform(self, X: Any, domain: Domain = "target") -> np.ndarray:
        return _side_by_side(*(member.transform(own, domain) for member, own in self._each(X)))

    def predict_proba(self, X: Any, domain: Domain = "target") -> np.ndarray:
        return np.mean([member.predict_proba(own, domain) for member, own in self._each(X)], axis=0)

    def out_of_fold(
        self, X: np.ndarray, y: np.ndarray, X_target: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        each = self._each(X, X_target)
        return np.mean([m.out_of_fold(own, y, other, folds) for m, own, other in each], axis=0)

    def unadapted(self) -> Method:
        return LateFusion([member.unadapted() for member in self.members], self.modalities)

    def state(self) -> State:
        return joined_states(member.state() for member in self.members_)

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        self.members_ = [
            clone(member).restore(state_at(state, place))
            for place, member in enumerate(self.members)
        ]
        self.classes_, self.n_features_in_ = self.members_[0].classes_, sum(self.modalities)
        return self

    def _each(self, *arrays: Any) -> Iterator[tuple[Any, ...]]:
        """Each fitted member, with its own columns of each array."""
        check_is_fitted(self)
        checked = [self._checked(X) for X in arrays]
        ends = np.cumsum([0, *self.modalities]).tolist()
        for member, first, last in zip(self.members_, ends[:-1], ends[1:], strict=True):
            yield member, *(_columns(X, first, last) for X in checked)
