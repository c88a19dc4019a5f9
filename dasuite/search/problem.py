"""All that a fit may see. The target's labels are not here."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dasuite.evaluation.gap import mmd
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import Predictions
from dasuite.memo import freeze
from dasuite.methods import Method
from dasuite.methods.base import State, split
from dasuite.methods.frames import Framed, Frames
from dasuite.methods.recipe import Recipe
from dasuite.methods.scaling import scaling_of, standardise
from dasuite.space import Point
from dasuite.workers import Shared

BothFrames = tuple[Frames, Frames]


class Inputs(NamedTuple):
    source: Any
    labels: np.ndarray
    target: Any


class Fitted(NamedTuple):
    predictions: Predictions
    source_features: np.ndarray
    target_features: np.ndarray
    gaps: dict[str, float]
    curves: dict[str, np.ndarray]


@dataclass(frozen=True)
class Problem:
    """With `same_set`, the target is the source, and each fold in turn plays it."""

    inputs: Shared[Inputs]
    frames: Shared[BothFrames] | None
    folds: np.ndarray
    same_set: bool
    recipe: Recipe

    def arrays(self) -> Inputs:
        return Inputs(*map(freeze, self.inputs.get()))

    def given(self) -> Inputs:
        """The arrays, with their frames where the study reads those."""
        source, labels, target = arrays = self.arrays()
        if self.frames is None:
            return arrays
        ours, theirs = self.frames.get()
        return Inputs(Framed(source, ours), labels, Framed(target, theirs))

    def fit(self, point: Point) -> Fitted:
        source, labels, target = self.given()
        folds = freeze(self.folds)
        model = self.recipe.build(point).fit(source, labels, target)
        if self.same_set:
            pooled = self._by_fold(model)
            plain = self._by_fold(model.unadapted()) if model.adapts else pooled
            predictions = Predictions(pooled, pooled, plain, plain)
        else:
            unadapted = model.fit_unadapted(source, labels, target)
            predictions = Predictions(
                source=model.out_of_fold(source, labels, target, folds),
                target=model.predict_proba(target),
                baseline=unadapted.predict_proba(target, "source"),
                scaled=unadapted.predict_proba(target),
            )
        if not all(np.isfinite(part).all() for part in predictions):
            raise FloatingPointError("the model's probabilities are not numbers.")
        features = model.transform(source, "source"), model.transform(target)
        ours, _, theirs = self.arrays()
        before = (standardise(X, scaling_of(ours)) for X in (ours, theirs))
        gaps = {"domain/before": mmd(*before), "domain/after": mmd(*features)}
        return Fitted(predictions, *features, gaps, model.curves(list(self.recipe.modalities)))

    def state(self, point: Point) -> State:
        return self.recipe.build(point).fit(*self.given()).state()

    def circular(self, point: Point) -> float:
        """The source's UAR when a model adapts back to it from the predicted target."""
        source, labels, target = self.given()
        guesses = self.recipe.build(point).fit(source, labels, target).predict(target)
        if len(set(guesses)) == 1:
            return uar(labels, np.full_like(labels, guesses[0]))
        limits = self.recipe.limits(len(target), len(source), len(target))
        back = point | {k: min(int(point[k]), limits[k][0]) for k in limits if k in point}
        return uar(labels, self.recipe.build(back).fit(target, guesses, source).predict(source))

    def _by_fold(self, model: Method) -> np.ndarray:
        rows, labels, _ = self.given()
        probabilities = np.empty((len(rows), labels.max() + 1))
        for fold in np.unique(self.folds).tolist():
            training, held = split(rows, self.folds, fold)
            known = split(labels, self.folds, fold)[0]
            fitted = clone(model).fit(training, known, held, held_out=True)
            probabilities[self.folds == fold] = fitted.predict_proba(held)
        return probabilities
