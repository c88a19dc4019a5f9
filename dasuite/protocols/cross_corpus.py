"""Train on the source, and test on another corpus."""

from typing import TYPE_CHECKING

import numpy as np

from dasuite.domain import Domain
from dasuite.evaluation.predictions import Predictions
from dasuite.evaluation.selection import CIRCULAR
from dasuite.protocols.base import Evaluation, MethodForSizes, Metrics, Protocol, adapt_back
from dasuite.space import Sizes

if TYPE_CHECKING:
    from dasuite.methods import Method


class CrossCorpus(Protocol):
    """The source's folds score a trial, and a fit on all its rows predicts the target."""

    @staticmethod
    def applies_to(source: Domain, target: Domain) -> bool:
        return True

    def sizes(self, n_target: int) -> Sizes:
        n_source = len(self.fold_of_row)
        return Sizes(n_source, n_target, n_source - int(max(map(np.sum, self.folds))))

    def evaluate(self, method: "Method", source: Domain, target: Domain) -> Evaluation:
        out_of_fold = np.empty((len(source.labels), source.labels.max() + 1))
        for held_out in self.folds:
            pipeline = method.pipeline(source.views).fit(source.hide_labels(held_out), target)
            out_of_fold[held_out] = pipeline.predict_proba(source.as_source().select(held_out))
        pipeline = method.pipeline(source.views).fit(source, target)
        plain = scaled = method.baseline(source.views).fit(source, target)
        if source.is_pooled:  # Scaling each of several sources by itself is adaptation already.
            plain = method.baseline(source.views).fit(source.as_one_corpus(), target)
        predictions = Predictions(
            source=out_of_fold,
            target=pipeline.predict_proba(target),
            baseline=plain.predict_proba(target.as_source()),
            scaled=scaled.predict_proba(target),
        )
        return Evaluation(predictions, pipeline, {})

    def circular(self, method_for: MethodForSizes, source: Domain, target: Domain) -> Metrics:
        return {CIRCULAR: adapt_back(method_for, source, target, self.sizes(len(target.X)))}
