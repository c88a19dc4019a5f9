import numpy as np
import pandas as pd
import pytest
from helpers import config_for, planned, refusal, small_pair


@pytest.fixture
def pair():
    return small_pair()


def test_column_order_case_and_label_spelling_change_nothing(pair):
    [(_, clean)] = planned(config_for(*pair))
    source, target = (table[table.columns[::-1]] for table in pair)
    source.loc[:3, "label"] = source["label"].str.upper() + " "
    [(plan, messy)] = planned(config_for(source, target.rename(columns=str.upper)))
    assert plan.truth.classes == ["deceptive", "truthful"]
    for expected, found in zip(clean, messy, strict=True):
        np.testing.assert_array_equal(found.X, expected.X)
        np.testing.assert_array_equal(found.y, expected.y)


def test_filters_label_maps_and_partial_labels(pair):
    source, target = pair
    target["label"] = target["label"].map({"deceptive": "lie", "truthful": "truth"})
    target.loc[4, "label"] = ""
    config = config_for(source, target)
    assert "row 2, column 'label': the source has no class" in refusal(config)
    labels = {"Lie": "deceptive", "truth": "truthful"}
    config["target"] = {"table": "target.csv", "where": {"Sex": "f"}, "labels": labels}
    [(plan, _)] = planned(config)
    women = target[target["meta.sex"] == "F"]
    assert plan.truth.target.ids == list(women["id"])
    assert plan.truth.target.labels == list(women["label"].map({"lie": 0, "truth": 1, "": -1}))
    assert not plan.study.caveats
    config["target"]["where"] = {"sex": "W"}
    assert "no row has 'W'" in refusal(config)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda t: (t["label"] == "deceptive") * 7.5, "copies the label"),
        (lambda t: np.arange(len(t)) * 10, "numbers the rows"),
        (lambda t: np.random.default_rng(0).permutation(len(t)) + 100, "numbers the rows"),
        (lambda t: pd.factorize(t["speaker"])[0] * 3 % 10, "numbers the speakers"),
    ],
)
def test_a_leaking_column_stops_the_sweep_until_it_is_listed(pair, make, cause):
    config = config_for(*(table.assign(extra=make(table)) for table in pair))
    assert f"column 'extra' {cause}" in refusal(config)
    assert f"column 'extra' {cause}" in refusal(config | {"features": ["*"]})
    assert planned(config | {"ignore": ["ext*"]})[0][1][0].X.shape[1] == 14
    assert planned(config | {"features": ["audio.*", "extra"]})[0][1][0].X.shape[1] == 9


def test_a_partial_overlap_is_refused_whatever_the_ids(pair):
    source, target = pair
    target.iloc[5, 4:] = source.iloc[2, 4:]
    said = refusal(config_for(source, target))
    assert "overlap in 1 row: simulated-lab-003 = simulated-court-006" in said


def test_coarse_rows_that_are_equal_by_chance_are_no_overlap(pair):
    coarse = [table.iloc[:, :7].copy() for table in pair]
    for table in coarse:
        table[table.columns[4:]] = np.sign(table.iloc[:, 4:])
    assert planned(config_for(*coarse))[0][0].study.protocol == "cross-corpus"
    config = config_for(*coarse)
    config["target"] = {"table": "source.csv", "where": {"sex": "F"}}
    assert "overlap in 20 rows" in refusal(config)


def test_the_same_set_in_another_order_runs_as_folds(pair):
    source = pair[0]
    [(plan, _)] = planned(config_for(source, source.sample(frac=1, random_state=0)))
    assert plan.study.protocol == "within-corpus"
    assert plan.truth.target.ids == plan.truth.source.ids


def test_a_clip_is_left_out_only_of_the_views_that_it_lacks(pair):
    source, target = pair
    source.loc[3, "visual.simulated_002":] = np.nan
    config = config_for(source, target, studies=[{"method": "knn", "view": ["audio", "visual"]}])
    (audio, _), (visual, _) = planned(config)
    assert (len(audio.truth.source.ids), audio.data.table.left_out) == (40, [])
    assert visual.data.table.left_out == [
        ("source", "simulated-lab-004", "no value for visual.simulated_002")
    ]
    assert audio.study.cohort != visual.study.cohort
    (audio, _), (visual, _) = planned(config | {"clips": "common"})
    assert audio.study.cohort == visual.study.cohort


def test_pooled_tables_keep_their_speakers_apart(pair):
    other = small_pair(seed=1)[0]
    other.to_csv("other.csv", index=False)
    config = config_for(*pair) | {"source": None}
    config["source"] = {"table": ["source.csv", "other.csv"]}
    [(_, (source, _))] = planned(config)
    assert (len(source.X), len(set(source.speakers))) == (80, 20)
    assert source.corpora.tolist() == [0] * 40 + [1] * 40


def test_folds_never_split_a_speaker(pair):
    for plan, _ in planned(config_for(*pair, seed=[0, 1, 2], folds=4)):
        folds = pd.Series(plan.truth.folds).groupby(plan.truth.source.speakers).nunique()
        assert folds.max() == 1
        assert set(plan.truth.folds) == {0, 1, 2, 3}


def test_points_that_the_data_cannot_support_are_left_out_with_a_notice(pair):
    [(plan, _)] = planned(config_for(*pair, studies=[{"method": "sa", "view": "visual"}]))
    largest_k = 40 - np.bincount(plan.truth.folds).max()
    assert plan.study.space.size == 6 * largest_k
    assert any(f"k above {largest_k} is left out" in notice for notice in plan.study.notices)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s, t: (s.drop(columns="label"), t), "a source needs a `label` column"),
        (lambda s, t: (s.assign(label=s["label"].mask(s.index == 2)), t), "row 4, column 'label'"),
        (lambda s, t: (s.assign(label="a"), t), "two or more classes"),
        (lambda s, t: (s.assign(label=s["label"].mask(s.index < 2, "x")), t), "'x' has 1 speaker"),
        (lambda s, t: (s, t.drop(columns="audio.simulated_003")), "audio.simulated_003"),
        (lambda s, t: (s, t.head(1)), "fewer than two rows"),
    ],
)
def test_an_unusable_corpus_is_refused_with_its_cause(pair, spoil, message):
    assert message in refusal(config_for(*spoil(*pair)))


def test_a_list_of_pairs_runs_only_those(pair):
    config = config_for(*pair)
    both = {"table": [config.pop("source"), config.pop("target")]}
    pairs = [{"source": "target.csv", "target": "source.csv"}, {"source": both, "target": both}]
    studies = [plan.study for plan, _ in planned(config | {"pairs": pairs})]
    assert [(study.source, study.target, study.protocol) for study in studies] == [
        ("target", "source", "cross-corpus"),
        ("source+target", "source+target", "within-corpus"),
    ]
    assert "`target:` is missing" in refusal(config | {"pairs": pairs, "source": "source.csv"})
