"""Logistic regression and the support vector machine."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.steps.base import RefittedClassifier


@dataclass(eq=False)
class MarginClassifier(RefittedClassifier):
    """`kind` is `logistic` or `svm`. The SVM's probabilities are not calibrated."""

    kind: str
    C: float
    is_balanced: bool

    def fit(self, source: Domain, target: Domain) -> Self:
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import SVC

        model = SVC(C=self.C) if self.kind == "svm" else LogisticRegression(C=self.C, max_iter=1000)
        model.set_params(class_weight="balanced" if self.is_balanced else None)
        key = derive_key(MarginClassifier, self.kind, self.C, self.is_balanced, source.labels_key)
        self.model = cached(key, lambda: model.fit(source.read(), source.labels))
        return super().fit(source, target)

    def predict_proba(self, domain: Domain) -> np.ndarray:
        return softmax_of_margins(self.model.decision_function(domain.read()))


def softmax_of_margins(margins: np.ndarray) -> np.ndarray:
    if margins.ndim == 1:
        margins = np.column_stack([np.zeros_like(margins), margins])
    return softmax(margins, axis=1)
