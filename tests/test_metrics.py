import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from dasuite.evaluation import metrics
from dasuite.evaluation.gap import mmd
from dasuite.evaluation.predictions import (
    Annotations,
    GroundTruth,
    Predictions,
    read_probabilities,
)
from dasuite.evaluation.selection import RULES


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 10_000), st.integers(2, 5))
def test_metrics_equal_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(classes), rng.integers(classes, size=20)]
    probabilities = rng.multinomial(4, np.full(classes, 1 / classes), size=len(labels)) / 4
    answers = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    expected = {
        "accuracy": peer.accuracy_score(labels, answers),
        "macro_f1": peer.f1_score(labels, answers, average="macro"),
        "f1": peer.f1_score(labels, answers, average="weighted"),
        "uar": peer.balanced_accuracy_score(labels, answers),
        "auc": peer.roc_auc_score(labels, scores, multi_class="ovr"),
    }
    with_unlabelled = np.r_[labels, -1], np.vstack([probabilities, probabilities[0]])
    assert metrics.score(*with_unlabelled) == pytest.approx(expected)
    curve = peer.roc_curve(labels == 1, probabilities[:, 1], drop_intermediate=False)
    np.testing.assert_allclose(metrics.roc_curve(labels, probabilities, 1), curve[:2])


def test_undefined_metrics_are_left_out():
    probabilities = np.array([[0.9, 0.1], [0.2, 0.8]])
    assert set(metrics.score(np.array([0, 0]), probabilities)) == set(metrics.NAMES) - {"auc"}
    assert metrics.score(np.array([-1, -1]), probabilities) == {}


def test_the_gap_grows_with_the_shift():
    source, target = np.random.default_rng(0).normal(size=(2, 500, 5))
    gaps = [mmd(source, target + shift) for shift in (0, 0.5, 1, 5)]
    assert gaps == sorted(gaps)
    assert gaps[0] < 0.05
    assert gaps[-1] > 0.9


def test_each_rule_on_a_worked_case():
    scores = [0.5, 0.9, 0.9, 0.8, 0.6, 0.5, 0.5, 0.5, 0.5]
    answers = {1: [0, 0, 0, 1], 2: [0, 1, 1, 0], 3: [0, 1, 1, 1]}
    trials = [
        {"score": score, "circular/uar": place == 4, "target/uar": place == 7}
        for place, score in enumerate(scores)
    ]
    picks = {
        name: rule([trial[rule.ranks_by] for trial in trials], lambda at: np.eye(2)[answers[at]])
        for name, rule in RULES.items()
    }
    assert picks == {
        "source-cv": [1],  # of the two best, the simpler
        "circular": [4],
        "consensus": [3],
        "ensemble": [1, 2, 3],
        "oracle": [7],
    }


@pytest.mark.parametrize("k", [1, 3, 7, 30, 99, 101])
def test_probabilities_come_back_from_their_file_to_the_last_digit(k):
    rng = np.random.default_rng(k)
    votes = rng.multinomial(k, [0.2, 0.3, 0.5], size=50) / k
    smooth = rng.dirichlet([0.05] * 3, size=50)
    rows = Annotations(name="rows", ids=["a"] * 50, speakers=["a"] * 50, labels=[0] * 50)
    truth = GroundTruth(classes=list("abc"), positive=None, source=rows, target=rows, folds=[])
    file = Predictions(votes, smooth, votes, votes).files(truth)["predictions.csv"]
    np.testing.assert_array_equal(read_probabilities(file)["source"], votes)
    np.testing.assert_array_equal(read_probabilities(file)["target"], smooth)
    cells = [line.split(b",")[5:] for line in file.splitlines()[1:51]]
    assert np.array(cells, dtype=float) == pytest.approx(votes, abs=5e-9)
    assert (max(len(cell) for row in cells for cell in row) <= 10) == (k <= 100)
