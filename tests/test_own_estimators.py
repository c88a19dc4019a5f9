"""A user's estimator is swept with no change to dasuite."""

import numpy as np
import pandas as pd
import pytest
from helpers import artifact, cli, config_for, refusal, restored, runs, small_pair
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, scale
from sklearn.svm import SVC

import dasuite
from dasuite import format_1
from dasuite.methods import METHODS, SubspaceAlignment
from dasuite.methods.user import UserMethod
from dasuite.steps import Average, Domain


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


SOURCE, TARGET = small_pair(60, signal=2)
X, y, X_TARGET = SOURCE.iloc[:, 4:].to_numpy(), SOURCE["label"], TARGET.iloc[:, 4:].to_numpy()


def fitted(estimator, X=X, y=y, X_target=X_TARGET):
    return UserMethod(estimator=estimator, scale="none").fit(X, y, X_target)


@pytest.mark.parametrize(
    "build",
    [
        make_pipeline,
        lambda pca, sa: make_pipeline(pca, sa, transform_input=["X_target"], memory="cache"),
        lambda pca, sa: make_pipeline("passthrough", make_pipeline(pca, make_pipeline(sa))),
        lambda pca, sa: make_pipeline(pca, sa, KNeighborsClassifier(3)),
        lambda pca, sa: VotingClassifier([("only", make_pipeline(pca, sa))], voting="soft"),
        lambda pca, sa: make_pipeline(pca, GridSearchCV(sa, {"dim": [2]}, cv=2, n_jobs=2)),
    ],
    ids=["last", "routed", "nested", "inner", "in an ensemble", "in a search"],
)
def test_an_aligner_inside_an_estimator_is_given_the_target_as_it_reaches_it(build):
    pca = PCA(5).fit(X)
    peer = SubspaceAlignment(scale="none").fit(pca.transform(X), y, pca.transform(X_TARGET))
    model = fitted(build(PCA(5), SubspaceAlignment(scale="none")))
    for rows, role in [(X, "source"), (X_TARGET, "target")]:
        expected = peer.predict_proba(pca.transform(rows), role)
        np.testing.assert_allclose(model.predict_proba(rows, role), expected)
        np.testing.assert_allclose(restored(model).predict_proba(rows, role), expected)


def test_a_pipelines_features_are_those_after_its_alignment():
    pca = PCA(5).fit(X)
    peer = SubspaceAlignment(scale="none").fit(pca.transform(X), y, pca.transform(X_TARGET))
    aligned = fitted(make_pipeline(PCA(5), SubspaceAlignment(scale="none"))).transform(X, "source")
    np.testing.assert_allclose(aligned, peer.transform(pca.transform(X), "source"))


def test_what_cannot_hand_on_the_target_or_gives_no_classes_is_refused(skada):
    with pytest.raises(ValueError, match="other columns than the target"):
        fitted(BaggingClassifier(SubspaceAlignment(), max_features=0.5))
    with pytest.raises(ValueError, match="Use `make_pipeline`"):
        fitted(skada.make_da_pipeline(PCA(5), SubspaceAlignment()))
    with pytest.raises(ValueError, match="a regressor"):
        fitted(LinearRegression()).predict(X)


def test_a_pipeline_with_sparse_output_has_features_to_plot():
    peer = make_pipeline(KBinsDiscretizer(3), LogisticRegression()).fit(X, y)
    model = fitted(peer)
    np.testing.assert_array_equal(model.transform(X_TARGET), peer[0].transform(X_TARGET).toarray())
    np.testing.assert_allclose(model.predict_proba(X_TARGET), peer.predict_proba(X_TARGET))


def test_adapts_estimators_give_their_own_answers_and_scores():
    from adapt.feature_based import CORAL, DANN

    peer = CORAL(LogisticRegression(), verbose=0).fit(X, y.factorize(sort=True)[0], X_TARGET)
    coral = CORAL(LogisticRegression(), verbose=0)
    for model in fitted(coral), fitted(make_pipeline("passthrough", coral)):
        for rows, role in [(X, "source"), (X_TARGET, "target")]:
            expected = peer.estimator_.predict_proba(peer.transform(rows, role))
            np.testing.assert_allclose(model.predict_proba(rows, role), expected)
    # It keeps its parameters in a set, whose order changes from one process to the next.
    names = [parameter.name for parameter in UserMethod(estimator=coral).parameters([])]
    assert names == [*sorted(coral.get_params()), "scale"]
    with pytest.raises(dasuite.InputError, match="cannot be copied to the workers"):
        dasuite.register("network", DANN())


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_skadas_dasvm_gives_its_own_answers(skada):
    source, target, codes = scale(X), scale(X_TARGET), y.factorize(sort=True)[0]
    peer = skada.DASVMClassifier().fit(
        np.vstack([source, target]), np.r_[codes, [-1] * 60], np.repeat([1, -2], 60)
    )
    model = fitted(skada.DASVMClassifier(), source, codes, target)
    np.testing.assert_array_equal(model.predict(target), peer.predict(target))


@pytest.mark.parametrize("n_classes", [3, 5])
def test_a_one_against_one_svc_gives_its_own_answers(n_classes):
    rows, labels = make_blobs(150, 4, centers=n_classes, cluster_std=4, random_state=0)
    peer = SVC(decision_function_shape="ovo").fit(rows, labels)
    model = fitted(peer, rows, labels, rows)
    np.testing.assert_array_equal(model.predict(rows), peer.predict(rows))
    assert roc_auc_score(labels, model.predict_proba(rows), multi_class="ovr") > 0.9


@pytest.mark.parametrize("threshold", [0.02, 0.3, 0.9])
def test_a_moved_threshold_is_kept_and_so_is_the_order_of_the_scores(threshold):
    peer = FixedThresholdClassifier(LogisticRegression(C=0.1), threshold=threshold).fit(X, y)
    model = fitted(peer)
    np.testing.assert_array_equal(model.predict(X), peer.predict(X))
    shares, expected = model.predict_proba(X), peer.predict_proba(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(shares[:, 1].argsort(), expected[:, 1].argsort())


def test_a_model_of_format_1_still_answers_by_its_scores():
    peer = FixedThresholdClassifier(LogisticRegression(C=0.1), threshold=0.9).fit(X, y)
    identity = np.repeat([[0.0], [1.0]], X.shape[1], axis=1)
    stored = {"source_": X, "codes_": y.factorize(sort=True)[0], "target_": X_TARGET}
    stored |= {"source_scaling_": identity, "target_scaling_": identity}
    card = {"method": "mine", "about": "", "late": False, "members": [{}], "extraction": {}}
    _, arrays = format_1.model(
        card, {f"0/{name}": array for name, array in stored.items()} | {"target_scaling": identity}
    )
    pipeline = Average([UserMethod(estimator=peer).pipeline({})]).restore(arrays)
    np.testing.assert_allclose(pipeline.predict_proba(Domain(X)), peer.predict_proba(X))


def test_a_parameter_does_not_overwrite_what_the_study_says_of_itself():
    class Named(LogisticRegression):
        def __init__(self, method="a", seed=0, view="a", source="a", target="a", pick="a"):
            super().__init__()
            self.method, self.seed, self.view = method, seed, view
            self.source, self.target, self.pick = source, target, pick

    dasuite.register("named", Named())
    params = {"method": ["x", "y"], "seed": 7} | dict.fromkeys(["view", "source", "target"], "z")
    studies = [{"method": "named", "params": params | {"pick": "z"}}]
    result = dasuite.sweep(config_for(studies=studies), workers=0, quiet=True)
    own = {"method": "named", "seed": 0, "view": "all", "source": "source", "target": "target"}
    expected = own | {f"estimator.{name}": params[name] for name in own} | {"estimator.method": "x"}
    assert result.studies["pick"][0] == "method=x"
    for table in (result.studies, result.trials):
        assert table.iloc[0][list(expected)].to_dict() == expected
    [run] = (run for run in runs(result, "trial") if run.info.run_id == result.trials["run_id"][0])
    assert {name: str(value) for name, value in expected.items()}.items() <= run.data.params.items()
