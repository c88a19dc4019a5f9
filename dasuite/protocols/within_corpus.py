"""One corpus as both source and target: nested cross-validation."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dasuite.domain import Domain
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import Predictions
from dasuite.evaluation.selection import CIRCULAR, Rule
from dasuite.folds import number_speakers, split
from dasuite.protocols.base import (
    Evaluation,
    MethodForSizes,
    Metrics,
    Protocol,
    adapt_back,
    fit_predict,
    fold_masks,
)
from dasuite.space import Sizes
from dasuite.steps import Average, Pipeline

if TYPE_CHECKING:
    from dasuite.methods import Method

_MOST_INNER_FOLDS = 3


class WithinCorpus(Protocol):
    """Each fold in turn is the target, and the other folds are its source.

    The best of many trials scores well on the folds that picked it, even on noise. So each fold
    gets a pick of its own, from inner folds of its source, and the study reports those answers.
    """

    scores_on_target = True

    @staticmethod
    def applies_to(source: Domain, target: Domain) -> bool:
        return source.key == target.key

    @cached_property
    def inner_folds(self) -> list[list[np.ndarray]]:
        """For each fold, masks that split the rows outside it. None are needed without a choice."""
        return [self._split(~held_out) for held_out in self.folds] if self.has_choice else []

    def sizes(self, n_target: int) -> Sizes:
        masks = [mask for inner in self.inner_folds for mask in inner] or self.folds
        n_training = int(min(np.sum(~mask) for mask in masks))
        return Sizes(n_training, n_training, n_training)

    def evaluate(self, method: "Method", source: Domain, target: Domain) -> Evaluation:
        pipeline = method.pipeline(source.views)
        adapted = _cross_predict(pipeline, source, self.folds)
        plain = _cross_predict(method.baseline(source.views), source, self.folds)
        metrics = {}
        for fold, inner_folds in enumerate(self.inner_folds):
            training = source.select(~self.folds[fold])
            answers = _cross_predict(pipeline, training, inner_folds).argmax(axis=1)
            metrics[fold_metric(fold, "score")] = uar(training.labels, answers)
        predictions = Predictions(source=adapted, target=adapted, baseline=plain, scaled=plain)
        return Evaluation(predictions, pipeline.fit(source, target), metrics)

    def circular(self, method_for: MethodForSizes, source: Domain, target: Domain) -> Metrics:
        scores = {
            fold_metric(fold, CIRCULAR): adapt_back(
                method_for, *_as_pair(source, held_out), self.sizes(0)
            )
            for fold, held_out in enumerate(self.folds)
        }
        return scores | {CIRCULAR: float(np.mean(list(scores.values())))}

    def report(
        self,
        rule: Rule,
        picked: list[int],
        metrics: Sequence[Metrics],
        predictions: Callable[[int], Predictions],
    ) -> Predictions:
        if not self.has_choice:
            return super().report(rule, picked, metrics, predictions)
        # The oracle too has only the inner score, since a fold's own labels must not pick for it.
        ranks_by = CIRCULAR if rule.ranks_by == CIRCULAR else "score"
        reported = np.empty_like(predictions(0))
        for fold, held_out in enumerate(self.folds):
            scores = [trial[fold_metric(fold, ranks_by)] for trial in metrics]
            chosen = rule(scores, lambda index: predictions(index).target[held_out])  # noqa: B023
            mean = Predictions.mean([predictions(index) for index in chosen])
            reported[:, held_out] = np.array(mean)[:, held_out]
        return Predictions(*reported)

    def _split(self, training: np.ndarray) -> list[np.ndarray]:
        y, groups = self.source.codes[training], number_speakers(self.source.speakers)[training]
        n_folds = min(_MOST_INNER_FOLDS, len(set(groups)), np.bincount(y).max())
        masks = fold_masks(split(y, groups, n_folds, self.seed)) if n_folds > 1 else []
        if len(masks) < 2:
            raise ValueError(
                "a pick within one corpus needs folds inside each training set, and one has too "
                "few speakers or rows for that. Raise `folds`, or give each parameter one value."
            )
        return masks


def fold_metric(fold: int, name: str) -> str:
    return f"without_fold_{fold + 1}/{name}"


def _as_pair(corpus: Domain, held_out: np.ndarray) -> tuple[Domain, Domain]:
    return corpus.select(~held_out), corpus.select(held_out).as_target(is_fold=True)


def _cross_predict(
    pipeline: Pipeline | Average, corpus: Domain, folds: list[np.ndarray]
) -> np.ndarray:
    n_classes = corpus.labels.max() + 1
    probabilities = np.empty((len(corpus.labels), n_classes))
    for held_out in folds:
        source, target = _as_pair(corpus, held_out)
        probabilities[held_out] = fit_predict(pipeline, source, target, target, n_classes)
    return probabilities
