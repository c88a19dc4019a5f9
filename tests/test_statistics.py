import numpy as np
import pandas as pd
import pytest
from helpers import config_for, small_pair
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttest_ind

from dasuite import SweepConfig
from dasuite.console import Reporter
from dasuite.domain import Domain
from dasuite.evaluation import statistics
from dasuite.evaluation.assessment import assess
from dasuite.evaluation.confounds import predict_from_column
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import Annotations, GroundTruth
from dasuite.evaluation.selection import RULES
from dasuite.evaluation.transfer import compare_cues
from dasuite.folds import assign_folds
from dasuite.methods import SubspaceAlignment
from dasuite.planning.plan import plan_sweep
from dasuite.protocols import CrossCorpus
from dasuite.workers import Workers

SPEAKERS = np.arange(96) // 4
ONE_LABEL_EACH, EVERY_LABEL_EACH = SPEAKERS % 2, np.arange(96) % 2


def guesses(labels, accuracy, seed):
    return np.where(np.random.default_rng(seed).random(len(labels)) < accuracy, labels, 1 - labels)


@given(st.integers(0, 10_000))
def test_mcnemar_equals_statsmodels(seed):
    labels = ONE_LABEL_EACH
    ours, theirs = guesses(labels, 0.7, seed), guesses(labels, 0.6, seed + 1)
    table = pd.crosstab(ours == labels, theirs == labels)
    expected = mcnemar(table, exact=False, correction=True).pvalue
    assert statistics.mcnemar_p(labels, ours, theirs) == pytest.approx(expected)


@settings(max_examples=10)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p_values):
    *adjusted, absent = statistics.holm([*p_values, np.nan])
    np.testing.assert_allclose(adjusted, multipletests(p_values, method="holm")[1])
    assert np.isnan(absent)


@given(st.integers(0, 10_000))
def test_the_paired_test_is_scipys_where_speakers_are_balanced(seed):
    labels = EVERY_LABEL_EACH
    ours, theirs = guesses(labels, 0.7, seed), guesses(labels, 0.6, seed + 1)
    by_speaker = [(own == labels).reshape(-1, 4).mean(axis=1) for own in (ours, theirs)]
    expected = stats.ttest_rel(*by_speaker).pvalue
    assert statistics.gain(labels, SPEAKERS, ours, theirs).p_value == pytest.approx(expected)


def test_the_paired_test_has_welchs_statistic_where_each_speaker_has_one_label():
    labels = ONE_LABEL_EACH
    ours, theirs = guesses(labels, 0.75, 0), guesses(labels, 0.6, 1)
    gains = ((ours == labels) * 1.0 - (theirs == labels)).reshape(-1, 4).mean(axis=1)
    t = stats.ttest_ind(gains[::2], -gains[1::2], equal_var=False).statistic
    p = statistics.gain(labels, SPEAKERS, ours, theirs).p_value
    assert p == pytest.approx(2 * stats.t.sf(abs(t), 22))


def test_the_test_against_chance_agrees_with_scipys_between_and_within_speakers():
    options = {"alternative": "greater", "rng": 0}
    answers = guesses(ONE_LABEL_EACH, 0.58, 3)
    between = stats.permutation_test(
        [np.arange(24) % 2],
        lambda y: uar(y[SPEAKERS], answers),
        permutation_type="pairings",
        **options,
    )
    ours = statistics.chance_p(ONE_LABEL_EACH, SPEAKERS, answers, 0)
    assert ours == pytest.approx(between.pvalue, abs=0.02)

    labels, answers = EVERY_LABEL_EACH, guesses(EVERY_LABEL_EACH, 0.58, 3)
    within = stats.permutation_test(
        list(labels.reshape(-1, 4).T),
        lambda *clips: uar(np.column_stack(clips).ravel(), answers),
        permutation_type="samples",
        **options,
    )
    ours = statistics.chance_p(labels, SPEAKERS, answers, 0)
    assert ours == pytest.approx(within.pvalue, abs=0.02)


def noise_with_speaker_effects(rng, name):
    """Uneven speakers, most with one label, as in a courtroom corpus."""
    speakers = np.repeat(np.arange(28), np.r_[12, 8, rng.integers(1, 5, size=26)])
    labels = rng.permutation(28)[speakers] % 2
    labels = np.where(speakers >= 24, rng.integers(2, size=len(labels)), labels)
    X = rng.normal(size=(28, 20))[speakers] + rng.normal(size=(len(labels), 20))
    names = [str(speaker) for speaker in speakers]
    return X, Annotations(name=name, ids=names, speakers=names, labels=labels.tolist())


def test_on_noise_the_default_pick_is_at_chance_and_each_test_rejects_one_time_in_twenty(
    monkeypatch,
):
    monkeypatch.setattr(statistics, "DRAWS", 399)
    rule, found = RULES[SweepConfig.model_fields["select"].default], []
    for seed in range(400):
        rng = np.random.default_rng(seed)
        (X, source), (X_target, target) = (noise_with_speaker_effects(rng, n) for n in "st")
        folds = assign_folds(source.codes, source.speakers, "ab", 3, seed)
        truth = GroundTruth(classes=["a", "b"], positive=0, source=source, target=target, folds=[])
        domains = (
            Domain(X, "source", source.codes, key=("s", seed)),
            Domain(X_target, key=("t", seed)),
        )
        protocol = CrossCorpus(source, folds, seed, has_choice=True)
        models = [SubspaceAlignment(dim=d, k=k) for d in (1, 3, 6, 9) for k in (15, 7, 1)]
        trials = [protocol.evaluate(model, *domains).predictions for model in models]
        scores = [uar(source.codes, trial.source.argmax(axis=1)) for trial in trials]
        [picked] = rule(scores, lambda index, trials=trials: trials[index].target)
        predictions = trials[picked]
        metrics = predictions.metrics(truth)
        found.append(metrics | assess(truth, predictions, metrics, seed).p_values)
    table = pd.DataFrame(found)
    rejected = (table[["chance", "baseline", "scaled", "mcnemar/baseline"]] <= 0.05).mean()
    print(f"target UAR {table['target/uar'].mean():.3f}, rejections {rejected.to_dict()}")
    assert table["target/uar"].mean() == pytest.approx(0.5, abs=0.012)
    # Three standard errors of a rate of 5% in 400 runs.
    assert rejected.drop("mcnemar/baseline").between(0.017, 0.083).all()


def notices(source, target):
    studies = [{"method": "sa", "params": {"dim": 3, "k": 9}}]
    config = SweepConfig.load(config_for(source, target, studies=studies, positive="deceptive"))
    with Workers(0) as workers:
        [plan] = plan_sweep(config, workers, Reporter(quiet=True))
        predictions = plan.objective.evaluate(plan.study.space.grid()[0]).predictions
    return " ".join(assess(plan.truth, predictions, predictions.metrics(plan.truth), 0).notices)


def test_a_ten_percent_positive_target_is_noticed_with_and_without_its_labels():
    source, target = small_pair(200, signal=2, shift=0, target_share=0.1)
    said = notices(source, target)
    assert "The class shares differ: 'deceptive' is 50% of the source and 10% of the target" in said
    assert "Adaptation is worse than none" in said
    assert "The class shares may differ" in notices(source, target.drop(columns="label"))
    source, target = small_pair(200, signal=2, shift=0)
    assert "class shares" not in notices(source, target.drop(columns="label"))


def test_one_answer_for_all_is_noticed():
    source, target = small_pair(80)
    target[target.columns[4:]] += 1000
    assert "The baseline answers" in notices(source, target)
    target[target.columns[4:]] = 1.0
    assert "The model answers" in notices(source, target)


def test_a_metadata_column_is_scored_on_other_speakers():
    labels = ONE_LABEL_EACH
    sex = np.where(SPEAKERS < 6, 1 - labels, labels).astype(str)
    assert predict_from_column(sex, labels, SPEAKERS)["accuracy"] == 0.75
    assert predict_from_column((SPEAKERS + 100 * labels).astype(str), labels, SPEAKERS)["uar"] == 1
    assert predict_from_column([f"name {s}" for s in SPEAKERS], labels, SPEAKERS) is None


def test_cues_are_ranked_by_welchs_test_on_their_means():
    rng = np.random.default_rng(0)
    source, target = rng.normal(size=(50, 3)), 2 * rng.normal(size=(70, 3)) + [3, 0, 0]
    columns = ["visual.pose_Rx__mean", "visual.pose_Rx__standard_deviation", "own"]
    table = compare_cues(source, target, columns)
    assert list(table["cue"]) == ["own", "pose_Rx"]
    t, p, _ = ttest_ind(source[:, [2, 0]], target[:, [2, 0]], usevar="unequal")
    np.testing.assert_allclose(table[["t", "p"]].T, [t, p])
    assert table["d"][1] == pytest.approx(-3 / np.sqrt(2.5), abs=0.4)
