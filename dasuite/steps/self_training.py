"""Ridge regression that also learns from its own predictions on the target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.steps.clusters import neighbour_agreement, roughness
from dasuite.steps.ridge import centred_one_hot, class_weights, soft_labels

# Classes count as clusters where neighbours agree this well, in the source and in the target.
_SOURCE_AGREEMENT, _TARGET_AGREEMENT = 0.75, 0.4
# Clusters add two penalties: on parting neighbours, and on a class's means lying apart.
# They take the place of most of the ridge's.
_SMOOTHNESS, _MATCHING, _RIDGE_REPLACED = 2.0, 3.0, 0.95
_LIKENESS = 2 / 3  # With the penalties, the classes must keep this much of their likeness.
_FEW_ROWS = 5  # A class that is predicted for so few rows has half the weight in the matching.
_LEAST_AGREEMENT = 0.05  # At 0, all classes would be equally probable, and the answers lost.
_ROWS_AT_ONCE = 2000
_GAINS = np.geomspace(0.01, 10, 31)


@dataclass(eq=False)
class SelfTrainedRidge(Step):
    """Fit on the source, and then for some `rounds` on the target's soft labels as well.

    Each target row is labelled anew by the model that would have been fitted without it, so that it
    cannot confirm its own label. For a ridge that has a closed form. Classes weigh equally.
    """

    alpha: float
    rounds: int

    reads_labels = True

    def fit(self, source: Domain, target: Domain) -> Self:
        gram, moments, left_out = self._fit_source(source)
        # A fold of the source's own corpus has nothing to adapt to.
        self.target_centre_ = self.source_centre_ if target.is_fold else target.X.mean(axis=0)
        if self.rounds and not target.is_fold:
            self._self_train(source, target, gram, moments, left_out)
        return self

    def predict_proba(self, domain: Domain) -> np.ndarray:
        if domain.role == "source":
            return softmax(self.gain_ * (domain.X - self.source_centre_) @ self.coef_, axis=1)
        scores = (domain.X - self.target_centre_) @ self.coef_ - self.offset_
        return softmax(self.gain_ * scores, axis=1)

    def _fit_source(self, source: Domain) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the two sides of the ridge's normal equations, and each row's left-out scores."""
        weights, Y = class_weights(source.labels), centred_one_hot(source.labels)
        root = np.sqrt(weights)[:, np.newaxis]
        self.source_centre_ = weights @ source.X / len(weights)
        X = source.X - self.source_centre_
        X *= root
        gram = cached(derive_key("source's Gram matrix", source.labels_key), lambda: X.T @ X)
        gram = gram + self.alpha * np.eye(len(gram))
        moments, inverse = X.T @ (root * Y), np.linalg.inv(gram)
        self.coef_, self.offset_ = inverse @ moments, np.zeros(Y.shape[1])
        # Probabilities get the sharpness that suits the source's left-out rows.
        left_out = _without_each_row(X @ self.coef_ / root, Y, _leverage(X, inverse))
        self.gain_ = np.asarray(_best_gain(left_out, source.labels))
        return gram, moments, left_out

    def _self_train(
        self,
        source: Domain,
        target: Domain,
        gram: np.ndarray,
        moments: np.ndarray,
        left_out: np.ndarray,
    ) -> None:
        X, y = target.X - self.target_centre_, source.labels
        scores = X @ self.coef_
        gram_of_target = cached(derive_key("target's Gram matrix", target.key), lambda: X.T @ X)
        self.coef_ = self._rounds(X, scores, gram + gram_of_target, moments, target.shares)
        if (
            neighbour_agreement(source, y) >= _SOURCE_AGREEMENT
            and neighbour_agreement(target, scores.argmax(axis=1)) >= _TARGET_AGREEMENT
        ):
            replaced = _RIDGE_REPLACED * self.alpha * np.eye(len(gram))
            gram = gram - replaced + _SMOOTHNESS * roughness(target)
            means = np.array([source.X[y == code].mean(axis=0) for code in np.unique(y)])
            clustered = self._rounds(
                X,
                X @ np.linalg.solve(gram, moments),
                gram + gram_of_target,
                moments,
                target.shares,
                penalty=lambda labels: np.sqrt(_MATCHING * len(y)) * _class_gaps(means, X, labels),
            )
            # A target may cluster by something else, such as the sentence that is spoken.
            if _likeness(means, X, clustered) >= _LIKENESS * _likeness(means, X, self.coef_):
                self.coef_ = clustered
        last_scores = X @ self.coef_
        _, self.offset_ = soft_labels(last_scores, target.shares)
        self.gain_ = _gain_across_shift(self.gain_, left_out, scores, last_scores - self.offset_)

    def _rounds(
        self,
        X: np.ndarray,
        scores: np.ndarray,
        gram: np.ndarray,
        moments: np.ndarray,
        shares: np.ndarray | None,
        penalty: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> np.ndarray:
        """The last coefficients. From soft labels, `penalty` gives rows that should score 0."""
        inverse = np.linalg.inv(gram)
        plain_leverage = leverage = _leverage(X, inverse)
        for _ in range(self.rounds):
            probabilities, _ = soft_labels(scores, shares)
            Y = probabilities - probabilities.mean(axis=0)
            coef = inverse @ (moments + X.T @ Y)
            if penalty:
                # The penalty has one row a class, so Woodbury's identity saves a new inverse.
                gaps = penalty(probabilities)
                solved = inverse @ gaps.T
                update = solved @ np.linalg.inv(np.eye(len(gaps)) + gaps @ solved)
                coef -= update @ (gaps @ coef)
                leverage = plain_leverage - np.vecdot(X @ update, X @ solved)
            scores = _without_each_row(X @ coef, Y, leverage)
        return coef


def _likeness(source_means: np.ndarray, X: np.ndarray, coef: np.ndarray) -> float:
    """How far the centred rows `X` lie toward the source's mean of their predicted class."""
    answers = soft_labels(X @ coef, None)[0].argmax(axis=1)
    return float((X @ source_means.T)[np.arange(len(X)), answers].mean())


def _class_gaps(source_means: np.ndarray, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each class, its weighted step from the target's mean to the source's."""
    counts = probabilities.sum(axis=0)[:, np.newaxis]
    gaps = source_means - probabilities.T @ X / (counts + 1)
    return (gaps - gaps.mean(axis=0)) * np.sqrt(counts / (counts + _FEW_ROWS) / len(counts))


def _leverage(X: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """The weight of each row's label in its own score."""
    parts = np.array_split(X, 1 + len(X) // _ROWS_AT_ONCE)
    return np.concatenate([np.vecdot(part @ inverse, part) for part in parts])


def _without_each_row(fitted: np.ndarray, Y: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """Each row's scores from the ridge that leaves it out."""
    return (fitted - leverage[:, np.newaxis] * Y) / (1 - leverage[:, np.newaxis])


def _gain_across_shift(
    gain: np.ndarray, left_out: np.ndarray, first_scores: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Lower the source's `gain` by the signs of a shift. Without any, it stays about the same.

    `left_out` and `first_scores` are the first model's, on the source and on the target.
    """
    # Learning from its own answers makes a model surer, which is no evidence that it is right.
    no_surer = gain * first_scores.std() / (scores.std() or 1.0)
    # Where the first model answers otherwise, one of the two is wrong.
    same, chance = np.mean(scores.argmax(1) == first_scores.argmax(1)), 1 / scores.shape[1]
    agreement = max((same - chance) / (1 - chance), _LEAST_AGREEMENT)
    # The less of the source's signal the first model finds, the less its answers are worth.
    found = min(first_scores.var() / (left_out.var() or 1.0), 1.0)
    return np.asarray(no_surer * agreement * found)


def _best_gain(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor on the scores that gives the least log loss, with classes weighed equally."""
    gains, weights = _GAINS / (scores.std() or 1.0), class_weights(y)
    fits = [weights @ log_softmax(gain * scores, axis=1)[np.arange(len(y)), y] for gain in gains]
    return float(gains[np.argmax(fits)])
