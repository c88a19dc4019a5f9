"""Steps in a row. This is the one place that decides which step sees which labels."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dasuite.cache import MAX_BYTES, Key, cached
from dasuite.domain import HIDDEN, Domain
from dasuite.steps.base import State, Step, join_states, state_at
from dasuite.steps.impute import Impute, has_blanks


@dataclass(eq=False)
class Pipeline:
    """Steps that transform, and then one that classifies. Blanks are filled before the first.

    Parameters
    ----------
    steps : sequence of Step
        They are copied before they are fitted.
    transductive : bool
        Whether label-free steps also learn from source rows whose labels are hidden. They are then
        fitted once for all folds, as the publication of subspace alignment does it.
    """

    steps: Sequence[Step]
    transductive: bool = True

    def fit(self, source: Domain, target: Domain) -> Self:
        if not self.transductive:
            source = _training_rows(source)
        self._impute = _fit(Impute(), source, target)
        source, target = self._filled(source), self._filled(target)
        self._fitted: list[tuple[Step, Key]] = []
        for step in self.steps:
            if self._fitted:
                source, target = (_apply(*self._fitted[-1], side) for side in (source, target))
            self._fitted.append(_fit(copy.copy(step), source, target))
        return self

    def transform(self, domain: Domain) -> Domain:
        """The features that the classifier decides on."""
        classifier, _ = self._fitted[-1]
        domain = self._classifier_input(domain)
        if type(classifier).transform is Step.transform:
            return domain
        return _apply(classifier, None, domain)

    def predict_proba(self, domain: Domain) -> np.ndarray:
        classifier, _ = self._fitted[-1]
        return classifier.predict_proba(self._classifier_input(domain))

    def curves(self) -> np.ndarray:
        return self._fitted[-1][0].curves()

    def state(self) -> State:
        return self._impute[0].state() | join_states([step.state() for step, _ in self._fitted])

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        self._impute = Impute().restore({k: v for k, v in state.items() if "/" not in k}), None
        self._fitted = [
            (copy.copy(step).restore(state_at(state, index)), None)
            for index, step in enumerate(self.steps)
        ]
        return self

    def _filled(self, domain: Domain) -> Domain:
        return _apply(*self._impute, domain) if has_blanks(domain) else domain

    def _classifier_input(self, domain: Domain) -> Domain:
        domain = self._filled(domain)
        for step, fit_key in self._fitted[:-1]:
            domain = _apply(step, fit_key, domain)
        return domain


def _training_rows(source: Domain) -> Domain:
    return source.select(source.labels != HIDDEN)


def _fit(step: Step, source: Domain, target: Domain) -> tuple[Step, Key]:
    """The fitted step, and its key in the cache if it reads no labels."""
    if step.reads_labels:
        return step.fit(_training_rows(source), target), None
    source = source.as_source()
    # One fold is too small to give a scaling or a subspace, so the rest of its corpus does.
    target = source.as_target() if target.is_fold and not step.learns_from_a_fold else target
    key = step.fit_key(source, target)
    return cached(key, lambda: step.fit(source, replace(target))), key


def _apply(step: Step, fit_key: Key, domain: Domain) -> Domain:
    key = step.output_key(fit_key, domain)
    # Scaling is quick, so a large scaled corpus must not push slower work out of the cache.
    max_bytes = MAX_BYTES // 8 if step.keeps_columns else None

    def transform() -> Any:
        # This copy of the domain lets go of the step's input as soon as it has been used.
        return step.transform(domain.as_source() if domain.role == "source" else replace(domain))

    views = domain.views if step.keeps_columns else {}
    return domain.with_features(lambda: cached(key, transform, max_bytes), key, views=views)
