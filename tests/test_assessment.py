"""Intervals, notices and parameter importance, against known answers."""

import itertools
import runpy

import numpy as np
import optuna
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from dasuite.evaluation import statistics
from dasuite.evaluation.assessment import assess
from dasuite.evaluation.importance import parameter_importance
from dasuite.evaluation.predictions import Annotations, GroundTruth, Predictions

SIMULATION = runpy.run_path(ROOT / "experiments/benchmarks/intervals.py")


def assessed(labels, answers, baseline, scaled=None, known=True, hidden=False, **options):
    """Each speaker has four clips. The source has equal shares."""
    classes, names = labels.max() + 1, [str(row // 4) for row in range(len(labels))]
    source, target = (
        Annotations(name="", ids=names, speakers=names, labels=list(codes), speakers_known=known)
        for codes in (np.arange(len(labels)) % classes, np.where(hidden, -1, labels))
    )
    names = list(map(str, range(classes)))
    truth = GroundTruth(classes=names, positive=None, source=source, target=target, folds=[])
    parts = answers, answers, baseline, baseline if scaled is None else scaled
    predictions = Predictions(*(np.eye(classes)[part] for part in parts))
    return assess(truth, predictions, predictions.metrics(truth), 0, **options)


def guesses(labels, accuracy, rng):
    wrong = (labels + 1) % (labels.max() + 1)
    return np.where(rng.random(len(labels)) < accuracy, labels, wrong)


@pytest.mark.parametrize("design", SIMULATION["DESIGNS"])
def test_intervals_cover_95_percent(design):
    clips = SIMULATION["DESIGNS"][design]
    found = [SIMULATION["coverage"](clips, uar, 0.3, 800) for uar in (1 / clips.shape[1], 0.85)]
    for name in ("UAR", "gain"):
        # 94–96%, and two standard errors of the simulation on either side.
        assert 92.5 <= np.mean([cell[name] for cell in found]) <= 97.5


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 10_000), st.sampled_from([2, 4, 65]), st.sampled_from([0, 0.1, 0.6, 1]))
def test_an_interval_holds_its_estimate_and_agrees_with_the_test(seed, classes, accuracy):
    rng = np.random.default_rng(seed)
    speakers = np.repeat(np.arange(2 * classes), rng.integers(1, 6, 2 * classes))
    labels = speakers % classes
    answers, baseline = guesses(labels, accuracy, rng), guesses(labels, seed % 3 / 2, rng)
    uar, plain = (balanced_accuracy_score(labels, each) for each in (answers, baseline))
    low, high = statistics.uar_interval(labels, speakers, answers)
    assert 0 <= low <= uar + 1e-12 <= high + 2e-12 and low < high <= 1
    gain = statistics.gain(labels, speakers, answers, baseline)
    low, high = gain.interval
    assert gain.value == pytest.approx(uar - plain) and low <= gain.value <= high
    assert (gain.p_value < 0.05) == (not low <= 0 <= high)


def test_the_gains_interval_is_scipys_where_speakers_are_balanced():
    labels, rng = np.arange(96) % 2, np.random.default_rng(0)
    answers, baseline = guesses(labels, 0.8, rng), guesses(labels, 0.6, rng)
    scores = [(each == labels).reshape(-1, 4).mean(axis=1) for each in (answers, baseline)]
    test, found = stats.ttest_rel(*scores), assessed(labels, answers, baseline)
    assert found.intervals["gain/baseline"] == pytest.approx(test.confidence_interval())

    doubled = assessed(labels, answers, baseline, cross_validated=True)
    assert doubled.p_values["scaled"] == pytest.approx(2 * stats.t.sf(test.statistic / 2**0.5, 23))
    for name, (low, high) in found.intervals.items():
        assert 1.3 < np.ptp(doubled.intervals[name]) / (high - low) < 1.42
    z_scores = [
        stats.norm.isf(assessed(labels, baseline, answers, cross_validated=on).p_values["chance"])
        for on in (False, True)
    ]
    assert z_scores[0] > 1 and z_scores[1] == pytest.approx(z_scores[0] / 2**0.5, abs=0.25)


def test_unknown_speakers_give_no_interval_and_no_test():
    labels = np.arange(96) % 2
    found = assessed(labels, 1 - labels, labels, known=False)
    assert (found.intervals, found.p_values, found.notices, found.commonest) == ({}, {}, [], 0.5)


def test_adaptation_is_called_worse_only_where_the_test_shows_it():
    labels, rng, called = np.arange(200) % 2, np.random.default_rng(0), []
    for accuracy in np.linspace(0.5, 0.75, 20):
        answers, baseline = guesses(labels, accuracy, rng), guesses(labels, 0.75, rng)
        scores = [(each == labels).reshape(-1, 4).mean(axis=1) for each in (answers, baseline)]
        worse = stats.ttest_rel(*scores, alternative="less").pvalue <= 0.05 / 3 / 2
        called.append("worse than none" in str(assessed(labels, answers, baseline).notices))
        assert called[-1] == worse
    assert any(called) and not all(called)


def test_unequal_shares_are_noticed_without_labels_where_centring_costs_accuracy():
    rng, costly, equal = np.random.default_rng(0), [], []
    for classes, signal, skew, _ in itertools.product((2, 4, 10), (1, 2, 4), (1, 9, 50), range(3)):
        centres = signal * np.eye(classes, 20)
        weights = np.where(np.arange(classes) < classes / 2, skew, 1)
        y, labels = np.arange(200) % classes, rng.choice(classes, 200, p=weights / weights.sum())
        labels[:classes] = range(classes)
        X, X_target = (centres[codes] + rng.normal(size=(200, 20)) for codes in (y, labels))
        scaler = StandardScaler().fit(X)
        model = KNeighborsClassifier(9).fit(scaler.transform(X), y)
        baseline = model.predict(scaler.transform(X_target))
        scaled = model.predict(scaler.fit_transform(X_target))
        found = assessed(labels, scaled, baseline, scaled, hidden=True)
        noticed = "class shares may differ" in str(found.notices)
        if skew == 1:
            equal.append(noticed)
        elif np.mean(baseline == labels) - np.mean(scaled == labels) > 0.15:
            costly.append(noticed)
            assert not assessed(labels, scaled, baseline, hidden=True, cross_validated=True).notices
    assert len(costly) >= 10 and all(costly)
    assert np.mean(equal) <= 0.1


def importance(trials):
    study = optuna.create_study()
    for params, score in trials:
        distributions = {
            name: FloatDistribution(0, 1e3)
            if isinstance(value, float)
            else CategoricalDistribution([*range(30), "svm", "knn"])
            for name, value in params.items()
        }
        options = {"params": params, "distributions": distributions, "user_attrs": {"uar": score}}
        study.add_trial(optuna.trial.create_trial(value=0, **options))
    return parameter_importance(study, "uar").to_dict()


@pytest.mark.parametrize("effect", [np.sqrt(np.arange(30)), np.arange(30) % 2])
@pytest.mark.parametrize("interaction", [0, 0.2])
def test_importance_is_the_share_of_variance_on_a_grid(effect, interaction):
    noise = np.random.default_rng(0).normal(size=(10, 30))
    noise = noise - noise.mean(axis=0) - noise.mean(axis=1, keepdims=True) + noise.mean()
    dim, k = stats.zscore(np.log(np.arange(1, 11)))[:, np.newaxis], stats.zscore(effect)
    shares = {"dim": 0.86 - interaction, "k": 0.14}
    scores = shares["dim"] ** 0.5 * dim + 0.14**0.5 * k + interaction**0.5 * noise / noise.std()
    trials = [({"dim": i, "k": j}, score) for (i, j), score in np.ndenumerate(scores)]
    assert importance(trials) == pytest.approx(shares, abs=0.05)
    assert importance(trials) == importance(trials)


def test_importance_of_conditional_and_continuous_parameters():
    # The variance is 1 between the classifiers, 4 within svm's half, and 0 within knn's.
    rng, effects = np.random.default_rng(0), 2 * stats.zscore(np.arange(100))
    svm = [({"classifier": "svm", "C": 1.07**i}, 1 + effect) for i, effect in enumerate(effects)]
    knn = [({"classifier": "knn", "k": i % 10}, -1) for i in range(100)]
    expected = {"classifier": 1 / 3, "C": 2 / 3, "k": 0}
    assert importance(svm + knn) == pytest.approx(expected, abs=0.02)
    trials = [({"a": a, "b": b}, a) for a, b in rng.random((100, 2)).tolist()]
    assert importance(trials) == pytest.approx({"a": 1, "b": 0}, abs=0.02)
    assert np.isnan(importance(knn)["k"])
    assert importance(svm[:1]) == importance([]) == {}
    assert importance(svm[:2]) == pytest.approx({"C": 1})
