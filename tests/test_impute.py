"""Blanks are filled inside every pipeline, and trees are scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import restored, small_pair
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from dasuite.methods import CORAL, METHODS, LateFusion, Unaligned
from dasuite.methods.user import UserMethod
from dasuite.steps import Domain
from dasuite.steps.impute import Impute

SOURCE, TARGET = small_pair(60, signal=2)
X, y, X_TARGET = SOURCE.iloc[:, 4:].to_numpy(), SOURCE["label"], TARGET.iloc[:, 4:].to_numpy()
MODELS = {name: METHODS[name] for name in ("sa", "coral", "linear-ot", "self-training")} | {
    "trees": Unaligned(classifier="trees", n_trees=5),
    "late": LateFusion([CORAL(), Unaligned()], (8, 6)),
    "user": UserMethod(estimator=SVC()),
    "dann": replace(METHODS["dann"], epochs=1, feature_dim=8),
}


def with_blanks(X, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < 0.1, np.nan, X)


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_with_blanks_is_one_on_each_corpus_as_scikit_learn_fills_it(name):
    source, target = with_blanks(X), with_blanks(X_TARGET, 1)
    full_source, full_target = (SimpleImputer().fit_transform(rows) for rows in (source, target))
    model = clone(MODELS[name]).fit(source, y, target)
    peer = clone(MODELS[name]).fit(full_source, y, full_target)
    expected = peer.predict_proba(full_target)
    np.testing.assert_allclose(model.predict_proba(target), expected, atol=1e-5)
    np.testing.assert_allclose(restored(model).predict_proba(target[:1]), expected[:1], atol=1e-5)
    # A model that never met a blank fills one too.
    np.testing.assert_allclose(peer.predict_proba(target), expected, atol=1e-5)
    np.testing.assert_allclose(
        model.predict_proba(source, "source"), peer.predict_proba(full_source, "source"), atol=1e-5
    )


def test_each_pooled_table_is_filled_by_itself_as_far_as_it_has_values():
    nan = np.nan
    rows = np.array([[1, 2, nan], [nan, 4, nan], [10, nan, nan], [nan, nan, nan]])
    source = Domain(rows, "source", corpora=np.array([0, 0, 1, 1]))
    target = Domain(np.array([[nan, 7, 8], [nan, nan, nan]]))
    step = Impute().fit(source, target)
    assert step.transform(source).tolist() == [[1, 2, 8], [1, 4, 8], [10, 3, 8], [10, 3, 8]]
    assert step.transform(target).tolist() == [[5.5, 7, 8], [5.5, 7, 8]]


def test_trees_are_scikit_learns_and_are_stored_as_arrays():
    settings = {"max_depth": 2, "learning_rate": 0.3}
    model = Unaligned(classifier="trees", n_trees=20, **settings).fit(X[5:], y[5:], X_TARGET)
    peer = HistGradientBoostingClassifier(
        max_iter=20, min_samples_leaf=5, class_weight="balanced", **settings
    )
    expected = peer.fit(scale(X[5:]), y[5:]).predict_proba(scale(X_TARGET))
    np.testing.assert_allclose(restored(model).predict_proba(X_TARGET), expected)
    assert model.score(X_TARGET, TARGET["label"]) > 0.7
