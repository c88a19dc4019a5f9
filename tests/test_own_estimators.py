"""A user's estimator is swept with no change to dasuite."""

import numpy as np
import pandas as pd
import pytest
from helpers import artifact, cli, config_for, refusal, small_pair
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import dasuite
from dasuite.methods import METHODS
from dasuite.methods.user import UserMethod


def test_skadas_a_plain_and_a_local_estimator_sweep_export_and_predict(skada):
    class Nearest(ClassifierMixin, BaseEstimator):
        def __init__(self, centre=True):
            self.centre = centre

        def fit(self, X, y, X_target):
            self.offset_ = (X.mean(axis=0) - X_target.mean(axis=0)) * self.centre
            self.model_ = KNeighborsClassifier(1).fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X + self.offset_)

    theirs = skada.make_da_pipeline(
        ("sa", skada.SubspaceAlignmentAdapter()), ("knn", KNeighborsClassifier(3))
    )
    for name, estimator in {"theirs": theirs, "svm": SVC(), "mine": Nearest()}.items():
        dasuite.register(name, estimator)
    studies = [
        {"method": "sa", "params": {"dim": [2, 4], "k": 3}},
        {"method": "theirs", "params": {"sa__n_components": {"low": 2, "high": 4, "step": 2}}},
        {"method": "svm", "params": {"gamma": ["scale", 0.01], "C": 2.0}},
        {"method": "mine", "params": {"centre": [True, False], "scale": "none"}},
    ]
    result = dasuite.sweep(config_for(studies=studies), workers=1, quiet=True)
    assert not result.trials["error"].any()
    auc = result.trials.groupby("method")["target/auc"].agg(list)
    assert auc["theirs"] == auc["sa"]
    assert auc["mine"][0] != auc["mine"][1]
    source, target = (table.iloc[:, 4:] for table in small_pair())
    peer = SVC(gamma=0.01, C=2).fit(scale(source), small_pair()[0]["label"])
    run = result.trials.query("gamma == 0.01")["run_id"].item()
    answers = artifact(result, run).query("domain == 'target'")["prediction"]
    assert list(answers) == list(peer.predict(scale(target)))

    dasuite.export("test", "best.yaml", study="theirs", model="model", quiet=True)
    again = dasuite.sweep("best.yaml", workers=1, quiet=True)
    expected = artifact(again, again.studies["run_id"][0]).query("domain == 'target'")
    answers = dasuite.predict("model", "target.csv", quiet=True)
    np.testing.assert_allclose(answers["p_truthful"], expected["p_truthful"])
    assert cli("report", "test", "-o", "report").returncode == 0  # there it is not registered
    assert len(pd.read_csv("report/tables/studies.csv")) == 4
    dasuite.register("theirs", theirs.set_params(knn__n_neighbors=5))
    with pytest.raises(dasuite.InputError, match="the very estimator"):
        dasuite.predict("model", "target.csv", quiet=True)
    del METHODS["svm"]
    assert len(dasuite.show("test").optuna("svm").trials) == 2


@pytest.mark.parametrize(
    "name",
    ["CORAL", "TransferComponentAnalysis", "DiscriminatorReweight", "JDOTClassifier", "OTMapping"],
)
def test_each_family_of_skadas_estimators_works(skada, name):
    source, target = small_pair(signal=3, shift=0.3)
    X, X_target = source.iloc[:, 4:].to_numpy(), target.iloc[:, 4:].to_numpy()
    base = LogisticRegression().set_fit_request(sample_weight=True)
    model = UserMethod(estimator=getattr(skada, name)(base)).fit(X, source["label"], X_target)
    assert model.score(X_target, target["label"]) > 0.8
    assert np.mean(model.predict(X, "source") == source["label"]) > 0.8
    assert model.transform(X, "source").shape == model.transform(X_target).shape


def test_a_wrong_name_or_parameter_is_refused():
    with pytest.raises(dasuite.InputError, match="is taken"):
        dasuite.register("SA", SVC())
    with pytest.raises(dasuite.InputError, match="expected an instance"):
        dasuite.register("svm", SVC)
    dasuite.register("svm", SVC())
    studies = [{"method": "svm", "params": {"gama": 1}}]
    assert "Did you mean 'gamma'?" in refusal(config_for(studies=studies))
