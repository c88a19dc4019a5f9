"""Ridge regression that also learns from its own predictions on the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.steps.clusters import neighbour_agreement, neighbour_graph, spread
from dasuite.steps.ridge import centred_one_hot, class_weights, soft_labels

# Neighbours pass on their scores only where they agree this well, in the source and the target.
_SOURCE_AGREEMENT, _TARGET_AGREEMENT = 0.75, 0.5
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
        weights, Y = class_weights(source.labels), centred_one_hot(source.labels)
        self.source_centre_ = weights @ source.X / len(weights)
        X_source = np.sqrt(weights)[:, np.newaxis] * (source.X - self.source_centre_)
        gram = cached(derive_key("Gram", source.labels_key), lambda: X_source.T @ X_source)
        gram = gram + self.alpha * np.eye(len(gram))
        moments, inverse = X_source.T @ (np.sqrt(weights)[:, np.newaxis] * Y), np.linalg.inv(gram)
        self.coef_, self.offset_ = inverse @ moments, np.zeros(Y.shape[1])
        fitted = (source.X - self.source_centre_) @ self.coef_
        left_out = _without_each_row(fitted, Y, np.vecdot(X_source @ inverse, X_source))

        # A fold of the source's own corpus has nothing to adapt to.
        self.target_centre_ = self.source_centre_ if target.is_fold else target.X.mean(axis=0)
        if self.rounds and not target.is_fold:
            self._self_train(source, target, gram, moments)
        # Probabilities get the sharpness that suits the source's left-out rows.
        spreads = ((source.X - self.source_centre_) @ self.coef_).std(), fitted.std()
        self.gain_ = np.asarray(
            _best_gain(left_out, source.labels) * spreads[1] / (spreads[0] or 1)
        )
        return self

    def predict_proba(self, domain: Domain) -> np.ndarray:
        if domain.role == "source":
            return softmax(self.gain_ * (domain.X - self.source_centre_) @ self.coef_, axis=1)
        scores = (domain.X - self.target_centre_) @ self.coef_ - self.offset_
        return softmax(self.gain_ * scores, axis=1)

    def _self_train(
        self, source: Domain, target: Domain, gram: np.ndarray, moments: np.ndarray
    ) -> None:
        X = target.X - self.target_centre_
        inverse = np.linalg.inv(gram + cached(derive_key("Gram", target.key), lambda: X.T @ X))
        leverage, scores = np.vecdot(X @ inverse, X), X @ self.coef_
        is_clustered = (
            neighbour_agreement(source, source.labels) >= _SOURCE_AGREEMENT
            and neighbour_agreement(target, scores.argmax(axis=1)) >= _TARGET_AGREEMENT
        )
        for _ in range(self.rounds):
            scores = spread(scores, neighbour_graph(target)) if is_clustered else scores
            Y, _ = soft_labels(scores, target.shares)
            Y -= Y.mean(axis=0)
            self.coef_ = inverse @ (moments + X.T @ Y)
            scores = _without_each_row(X @ self.coef_, Y, leverage)
        _, self.offset_ = soft_labels(X @ self.coef_, target.shares)


def _without_each_row(fitted: np.ndarray, Y: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """Each row's scores from the ridge that leaves it out."""
    return (fitted - leverage[:, np.newaxis] * Y) / (1 - leverage[:, np.newaxis])


def _best_gain(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor on the scores that gives the least log loss, with classes weighed equally."""
    gains, weights = _GAINS / (scores.std() or 1.0), class_weights(y)
    fits = [weights @ log_softmax(gain * scores, axis=1)[np.arange(len(y)), y] for gain in gains]
    return float(gains[np.argmax(fits)])
