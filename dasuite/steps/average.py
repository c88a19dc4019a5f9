"""The mean of several pipelines' probabilities: late fusion, and ensembles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dasuite.cache import derive_key
from dasuite.domain import Domain
from dasuite.steps.base import State, join_states, state_at
from dasuite.steps.pipeline import Pipeline


def average(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    """The mean is rounded, so that a tie between classes falls one way in any order of members."""
    return probabilities[0] if len(probabilities) == 1 else np.mean(probabilities, axis=0).round(12)


@dataclass(eq=False)
class Average:
    """Pipelines side by side, used as one."""

    members: Sequence["Pipeline | Average"]

    def fit(self, source: Domain, target: Domain) -> Self:
        for member in self.members:
            member.fit(source, target)
        return self

    def transform(self, domain: Domain) -> Domain:
        parts = [member.transform(domain) for member in self.members]
        key = derive_key(*(part.key for part in parts))
        return domain.with_features(lambda: np.hstack([part.X for part in parts]), key, views={})

    def predict_proba(self, domain: Domain) -> np.ndarray:
        return average([member.predict_proba(domain) for member in self.members])

    def curves(self) -> np.ndarray:
        return np.empty((0, 0))

    def state(self) -> State:
        return join_states([member.state() for member in self.members])

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        for index, member in enumerate(self.members):
            member.restore(state_at(state, index))
        return self
