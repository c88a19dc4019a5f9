"""Self-training and the scalings, against scikit-learn and worked cases."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale
from sklearn.utils.class_weight import compute_sample_weight

from dasuite.domain import Domain
from dasuite.methods import SelfTraining, Unaligned
from dasuite.steps import Scale
from dasuite.steps.centre_speakers import CentreSpeakers
from dasuite.steps.ridge import centred_one_hot, soft_labels
from dasuite.steps.self_training import SelfTrainedRidge


def blobs(seed, shares, offset=0.0, n_rows=300, spread=1.0):
    centres = np.random.default_rng(0).normal(size=(3, 8))
    rng = np.random.default_rng(seed)
    y = np.repeat(range(3), np.round(n_rows * np.array(shares)).astype(int))
    return centres[y] + spread * rng.normal(size=(len(y), 8)) + offset, y


def test_a_round_is_a_ridge_on_labels_that_no_row_gave_itself():
    (X, y), (X_target, _) = blobs(1, [0.5, 0.3, 0.2], 0, 60, 3), blobs(2, [0.3, 0.3, 0.4], 1, 30, 3)
    source, target, weights = (
        Domain(X, "source", y),
        Domain(X_target),
        compute_sample_weight("balanced", y),
    )
    X, X_target = X - np.average(X, axis=0, weights=weights), X_target - X_target.mean(axis=0)

    def ridge(rows, scores):
        soft = soft_labels(scores, None)[0]
        Y = np.vstack([centred_one_hot(y), (soft - soft.mean(axis=0))[rows]])
        both = np.vstack([X, X_target[rows]])
        return Ridge(2, fit_intercept=False).fit(both, Y, np.r_[weights, np.ones(rows.sum())])

    first = Ridge(2, fit_intercept=False).fit(X, centred_one_hot(y), weights)
    np.testing.assert_allclose(SelfTrainedRidge(2, 0).fit(source, target).coef_, first.coef_.T)
    scores, every = first.predict(X_target), np.arange(30)
    left_out = np.vstack([ridge(every != row, scores).predict(X_target[[row]]) for row in every])
    second = ridge(every >= 0, left_out).coef_.T
    np.testing.assert_allclose(SelfTrainedRidge(2, 2).fit(source, target).coef_, second)


def test_it_follows_clusters_that_have_turned():
    (X, y), (X_target, y_target) = (make_moons(400, noise=0.06, random_state=s) for s in (0, 1))
    X_target = X_target @ np.array([[0.77, 0.64], [-0.64, 0.77]])
    before, after = (
        SelfTraining(rounds=rounds, scale="centre", gamma=8, alpha=0.3)
        .fit(X, y, X_target)
        .score(X_target, y_target)
        for rounds in (0, 10)
    )
    assert after > max(0.97, before + 0.03)


def test_known_shares_are_met():
    (X, y), (X_target, _) = blobs(1, [1 / 3] * 3), blobs(2, [0.7, 0.3, 0], 3)
    target = Domain(X_target, shares=np.array([0.7, 0.3, 0]))
    model = SelfTraining().pipeline({"all": 8}).fit(Domain(X, "source", y), target)
    found = np.bincount(model.predict_proba(target).argmax(axis=1), minlength=3) / 300
    assert found == pytest.approx(target.shares, abs=0.04)


def test_per_class_centring_does_not_assume_equal_shares():
    (X, y), (X_target, y_target) = blobs(1, [1 / 3] * 3), blobs(2, [0.8, 0.1, 0.1], 3)
    plain, by_class = (
        Unaligned(classifier="logistic", scale=rule).fit(X, y, X_target).score(X_target, y_target)
        for rule in ("per-domain", "per-class")
    )
    assert by_class > plain + 0.1


def test_each_table_of_a_pool_is_scaled_by_itself():
    X = np.random.default_rng(0).normal(size=(10, 3)) * np.repeat([[1], [50]], 5, axis=0) + 7
    pool = Domain(X, "source", corpora=np.arange(10) // 5)
    for rule, divides in (("per-domain", True), ("centre", False)):
        expected = np.vstack([scale(part, with_std=divides) for part in (X[:5], X[5:])])
        np.testing.assert_allclose(Scale(rule).fit(pool, Domain(X)).transform(pool), expected)


def test_a_speakers_mean_is_shrunk_by_how_few_rows_it_has():
    target = Domain(np.array([[1.0], [3], [5], [8]]), speakers=np.array([*"aaab"], dtype=object))
    step = CentreSpeakers().fit(target.as_source(), target)
    assert step.transform(target).ravel().tolist() == [-0.5, 1.5, 3.5, 8]
    strangers = replace(target, speakers=np.array([*"Acdb"], dtype=object))
    assert step.transform(strangers).ravel().tolist() == [-0.5, 3, 5, 8]


@pytest.mark.parametrize(("signal", "nuisance"), [(0.4, 1), (0.4, 2), (0.7, 2)])
def test_a_target_that_clusters_by_something_else_keeps_its_classes(signal, nuisance):
    """Ten sentences each move a row further than its class does, in the target alone."""
    rng, y = np.random.default_rng(0), np.arange(300) % 4
    classes, sentences = signal * rng.normal(size=(4, 200)), nuisance * rng.normal(size=(10, 200))
    X = classes[y] + rng.normal(size=(300, 200))
    X_target = classes[y] + sentences[rng.integers(10, size=300)] + rng.normal(size=(300, 200))
    assert SelfTraining().fit(X, y, X_target).score(X_target, y) > 0.95


def confidence_and_accuracy(kept, seed):
    """The target's classes keep a share of the source's signal, and gain another of their own."""
    rng, y = np.random.default_rng(seed), np.arange(400) % 4
    shared, own = 0.35 * rng.normal(size=(2, 4, 100))
    centres = kept * shared + np.sqrt(1 - kept**2) * own
    X, X_target = (means[y] + rng.normal(size=(400, 100)) for means in (shared, centres))
    found = SelfTraining().fit(X, y, X_target).predict_proba(X_target)
    return found.max(axis=1).mean(), np.mean(found.argmax(axis=1) == y)


# Where nothing carries over, the target's clusters still look like classes, and mislead it in part.
@pytest.mark.parametrize(("kept", "most_error"), [(1, 0.05), (0.1, 0.15), (0, 0.35)])
def test_its_probabilities_fall_with_the_signal_that_carries_over(kept, most_error):
    confidence, accuracy = np.mean([confidence_and_accuracy(kept, seed) for seed in range(8)], 0)
    assert confidence == pytest.approx(accuracy, abs=most_error)
