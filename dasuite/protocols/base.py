"""What every protocol does, and the fits that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from dasuite.domain import HIDDEN, Domain
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import Annotations, Predictions
from dasuite.evaluation.selection import Rule
from dasuite.space import Sizes
from dasuite.steps import Average, Pipeline

if TYPE_CHECKING:
    from dasuite.methods import Method

Metrics = Mapping[str, float]
# Gives a trial's method, with its parameters lowered to what so many rows support.
MethodForSizes = Callable[[Sizes], "Method"]


class Evaluation(NamedTuple):
    """One trial's predictions, its pipeline fitted on all rows, and the protocol's own metrics."""

    predictions: Predictions
    pipeline: Pipeline | Average
    metrics: Metrics


@dataclass(frozen=True, eq=False)
class Protocol:
    """A way to fit a method, and to predict rows whose labels the fit has not seen.

    Parameters
    ----------
    source : Annotations
        The source's labels and speakers. A protocol never has the target's.
    fold_of_row : sequence of int
        Each source row's fold.
    seed : int
    has_choice : bool
        Whether the study has several trials to pick from.
    """

    source: Annotations
    fold_of_row: Sequence[int]
    seed: int
    has_choice: bool

    # Whether the rows that a study reports on are those that give its trials their `score`.
    scores_on_target: ClassVar[bool] = False

    @staticmethod
    def applies_to(source: Domain, target: Domain) -> bool:
        raise NotImplementedError

    @cached_property
    def folds(self) -> list[np.ndarray]:
        """For each fold, a mask of its rows."""
        return fold_masks(np.array(self.fold_of_row))

    def sizes(self, n_target: int) -> Sizes:
        raise NotImplementedError

    def evaluate(self, method: "Method", source: Domain, target: Domain) -> Evaluation:
        raise NotImplementedError

    def circular(self, method_for: MethodForSizes, source: Domain, target: Domain) -> Metrics:
        """The metrics that the rule `circular` ranks by."""
        raise NotImplementedError

    def report(
        self,
        rule: Rule,
        picked: list[int],
        metrics: Sequence[Metrics],
        predictions: Callable[[int], Predictions],
    ) -> Predictions:
        """The predictions that a study reports, once `rule` has `picked` among its trials."""
        return Predictions.mean([predictions(index) for index in picked])


def fold_masks(fold_of_row: np.ndarray) -> list[np.ndarray]:
    return [fold_of_row == fold for fold in np.unique(fold_of_row)]


def fit_predict(
    pipeline: Pipeline | Average, source: Domain, target: Domain, rows: Domain, n_classes: int
) -> np.ndarray:
    """Fit, and give `rows` a probability for each class, even one that training lacked."""
    y = source.labels
    present = np.unique(y[y != HIDDEN])
    if len(present) == 1:
        return np.tile(np.eye(n_classes)[present], (len(rows.X), 1))
    target = target if len(present) == n_classes else replace(target, shares=None)
    source = replace(source, y=np.where(y == HIDDEN, HIDDEN, np.searchsorted(present, y)))
    return pipeline.fit(source, target).predict_proba(rows) @ np.eye(n_classes)[present]


def adapt_back(method_for: MethodForSizes, source: Domain, target: Domain, sizes: Sizes) -> float:
    """The source's UAR when a model adapts back to it from the predicted target."""
    n_classes, y = source.labels.max() + 1, source.labels
    forward = method_for(sizes).pipeline(source.views)
    guesses = fit_predict(forward, source, target, target, n_classes).argmax(axis=1)
    back = method_for(Sizes(len(guesses), len(y), len(guesses))).pipeline(source.views)
    rows = source.as_target(target.is_fold)
    return uar(
        y, fit_predict(back, target.as_source(guesses), rows, rows, n_classes).argmax(axis=1)
    )
