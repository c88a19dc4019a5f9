"""Centring that does not assume equal class shares."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.steps.ridge import class_centring_weights, soft_labels, source_scores


@dataclass(eq=False)
class CentreClasses(Step):
    """Centre each corpus on the mean of its class means, which are predicted for the target.

    A corpus's plain mean lies toward its commonest class, so centring on it moves the classes.
    """

    reads_labels = True
    keeps_columns = True

    def fit(self, source: Domain, target: Domain) -> Self:
        X_source, X_target, y = source.columns, target.columns, source.labels
        self.source_centre_ = np.mean([X_source[y == c].mean(axis=0) for c in np.unique(y)], axis=0)
        self.target_centre_ = self.source_centre_
        if X_source.size and not target.is_fold:
            scores = source_scores(X_source - self.source_centre_, y, X_target)
            probabilities, _ = soft_labels(scores, target.shares)
            self.target_centre_ = class_centring_weights(probabilities) @ X_target
        return self

    def transform(self, domain: Domain) -> Any:
        centre = self.source_centre_ if domain.role == "source" else self.target_centre_
        return domain.with_columns(domain.columns - centre)
