"""Our estimators inside scikit-learn's pipelines and cross-validation."""

import numpy as np
import pytest
import sklearn
from helpers import small_pair
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from dasuite.methods import SubspaceAlignment

SOURCE, TARGET = small_pair(120, signal=2.5)
X, y, X_TARGET = SOURCE.iloc[:, 4:].to_numpy(), SOURCE["label"], TARGET.iloc[:, 4:].to_numpy()
MODEL = SubspaceAlignment(dim=4, k=7)


@pytest.fixture(params=[False, True], ids=["plain", "routed"])
def routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield request.param


def by_hand(model, X_target):
    fits = ((clone(model).fit(X[a], y[a], X_target), b) for a, b in KFold(3).split(X))
    return [balanced_accuracy_score(y[b], fit.predict(X[b], "source")) for fit, b in fits]


@pytest.mark.parametrize("X_target", [X_TARGET[:100], (X_TARGET,)], ids=["shorter", "in a tuple"])
def test_cross_validation_scores_held_out_rows_as_the_sources(routing, X_target):
    options = {"cv": KFold(3), "scoring": "balanced_accuracy", "params": {"X_target": X_target}}
    scores = cross_val_score(MODEL, X, y, **options)
    np.testing.assert_allclose(scores, by_hand(MODEL, X_target))
    assert scores.mean() > 0.8


def test_a_target_that_would_be_cut_into_folds_is_refused(routing):
    with pytest.raises(ValueError, match=r"X_target=\(X_target,\)"):
        cross_val_score(MODEL, X, y, params={"X_target": X_TARGET})


def test_a_grid_search_scores_on_the_source_and_predicts_the_target(routing):
    search = GridSearchCV(MODEL, {"dim": [1, 4]}, scoring="balanced_accuracy", cv=KFold(3))
    search.fit(X, y, X_target=(X_TARGET,))
    best = clone(MODEL).set_params(**search.best_params_)
    assert search.best_score_ == pytest.approx(np.mean(by_hand(best, X_TARGET)))
    expected = best.fit(X, y, X_TARGET).predict(X_TARGET)
    np.testing.assert_array_equal(search.predict(X_TARGET), expected)


def test_a_pipeline_must_transform_the_target_too():
    steps, scaler = [("scale", StandardScaler()), ("sa", clone(MODEL))], StandardScaler().fit(X)
    refused = pytest.raises(ValueError, match="transform X but not X_target")
    with sklearn.config_context(enable_metadata_routing=False), refused:
        Pipeline(steps).fit(X, y, sa__X_target=X_TARGET)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = Pipeline(steps, transform_input=["X_target"])
        scores = cross_val_score(
            pipeline,
            X,
            y,
            cv=KFold(3),
            scoring="balanced_accuracy",
            params={"X_target": (X_TARGET,)},
        )
        answers = pipeline.fit(X, y, X_target=X_TARGET).predict(X_TARGET)
    np.testing.assert_allclose(scores, by_hand(MODEL, X_TARGET))
    expected = clone(MODEL).fit(scaler.transform(X), y, scaler.transform(X_TARGET))
    np.testing.assert_array_equal(answers, expected.predict(scaler.transform(X_TARGET)))


def test_an_alignment_leads_a_pipeline(routing):
    pipeline = Pipeline([("sa", clone(MODEL)), ("classify", LogisticRegression())])
    pipeline.fit(X, y, **{"X_target" if routing else "sa__X_target": X_TARGET})
    aligned = clone(MODEL).fit(X, y, X_TARGET)
    peer = LogisticRegression().fit(aligned.transform(X, "source"), y)
    np.testing.assert_array_equal(
        pipeline.predict(X_TARGET), peer.predict(aligned.transform(X_TARGET))
    )
