"""Methods that align the corpora without labels and then classify."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from dasuite.methods.base import Domain, Method, Sizes, split
from dasuite.methods.classifiers import CLASSIFIER_PARAMETERS, fit_classifier
from dasuite.methods.scaling import SCALE
from dasuite.space import Parameter


@dataclass(kw_only=True, eq=False, repr=False)
class Aligner(Method):
    """By itself it aligns nothing. A subclass gives `_align` and `_features`."""

    classifier: str = "knn"
    k: int = 3
    C: float = 1.0

    parameters: ClassVar[tuple[Parameter, ...]] = (*CLASSIFIER_PARAMETERS, SCALE)
    fuses_late = True

    def out_of_fold(
        self, X: np.ndarray, y: np.ndarray, X_target: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """The alignment saw no labels, so it stays and only the classifier is fitted again."""
        probabilities = np.empty((len(X), len(self.classes_)))
        for fold in np.unique(folds).tolist():
            training, held = split(self.aligned_, folds, fold)
            classify = self._classifier_on(training, split(self.codes_, folds, fold)[0])
            probabilities[folds == fold] = classify(held)
        return probabilities

    def unadapted(self) -> Method:
        return Aligner(classifier=self.classifier, k=self.k, C=self.C)

    @classmethod
    def limits(cls, sizes: Sizes) -> dict[str, tuple[int, str]]:
        return {"k": (sizes.training, f"the smallest training fold has {sizes.training} clips")}

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        super().restore(state)
        self.classify_ = self._classifier_on(self.aligned_, self.codes_)
        return self

    def _fit(self, source: np.ndarray, y: np.ndarray, target: np.ndarray, held_out: bool) -> None:
        self._align(source, source if held_out else target)
        self.aligned_, self.codes_ = self._features(source, "source"), y
        self.classify_ = self._classifier_on(self.aligned_, y)

    def _align(self, source: np.ndarray, target: np.ndarray) -> None:
        pass

    def _features(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        return scaled

    def _probabilities(self, scaled: np.ndarray, domain: Domain) -> np.ndarray:
        return self.classify_(self._features(scaled, domain))

    def _classifier_on(
        self, rows: np.ndarray, codes: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        return fit_classifier(self.classifier, self.k, self.C, rows, codes)
