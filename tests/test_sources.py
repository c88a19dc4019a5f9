"""Several sources, leaving one out, the user's column names, and stated shares."""

from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import planned, refusal, write_wav
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

import dasuite
from dasuite import SweepConfig
from dasuite.api.output import recordings_at_risk
from dasuite.corpora.corpus import Corpus, open_corpora
from dasuite.corpora.pair import CorpusPair
from dasuite.corpora.people import _centres

STUDY = "studies: {method: knn, params: {k: 1}}\n"
CLASSES = ["angry", "neutral", "sad"]
FEATURES = [f"f{n}" for n in range(20)]
OWN_NAMES = {"label": "Outcome", "speaker": "Patient", "id": "Visit No"}
COLUMNS = "{Label: outcome, speaker: PATIENT, id: visit no}"


def simulated(seed, speakers=8):
    """Strangers, who are numbered from 1 in every table."""
    rng, speaker = np.random.default_rng(seed), np.repeat(range(speakers), 6)
    codes = np.arange(len(speaker)) % 3
    X = rng.normal(size=(len(speaker), 20)) + 1.5 * rng.normal(size=(speakers, 20))[speaker]
    about = {
        "id": [f"{n:03}" for n in range(len(X))],
        "label": np.array(CLASSES)[codes],
        "speaker": speaker + 1,
        "sex": np.where(speaker % 2, "F", "M"),
    }
    return pd.DataFrame(about).join(pd.DataFrame(X + 3 * np.eye(3, 20)[codes], columns=FEATURES))


@pytest.fixture(autouse=True)
def tables():
    made = {name: simulated(seed) for seed, name in enumerate("abcde")}
    made["german"] = made["b"].assign(
        label=made["b"]["label"].map(dict(zip(CLASSES, "WNT", strict=True)))
    )
    made["clinic"] = made["c"].rename(columns=OWN_NAMES)
    for name, table in made.items():
        table.to_csv(f"{name}.csv", index=False)
    return made


def file_of(text):
    Path("s.yaml").write_text(text + STUDY * ("studies" not in text))
    return "s.yaml"


def first_pair(text):
    config = SweepConfig.load(file_of(text))
    return CorpusPair(config, *open_corpora(config)[0], ["all"])


def test_a_list_of_methods_gives_each_the_parameters_that_it_has():
    studies = "studies: {method: [KNN, sa], params: {dim: 2, k: [1, 3]}}"
    plans = [plan for plan, _ in planned(file_of(f"source: a.csv\ntarget: b.csv\n{studies}"))]
    assert [(p.study.method, p.study.fixed.get("dim"), p.study.n_trials) for p in plans] == [
        ("knn", None, 2),
        ("sa", 2, 2),
    ]


def test_a_file_keeps_its_format_and_needs_no_studies():
    for line, number in (("", 2), ("format: 1\n", 1)):
        Path("s.yaml").write_text(f"{line}source: a.csv\ntarget: b.csv")
        written = yaml.safe_load(SweepConfig.load("s.yaml").to_yaml())
        assert (written["format"], "studies" in written) == (number, False)


@pytest.mark.parametrize(
    "shares",
    [
        "{Sad: 0, angry: 0.25, NEUTRAL: 0.75}",
        "{sad: 0, neutral: 75 %, angry: 25%}",
        "{neutral: 30, angry: 10, sad: 0}",
    ],
)
def test_shares_are_normalised_in_the_order_of_the_classes(shares):
    target = f"{{table: german.csv, labels: {{W: angry, N: neutral, T: sad}}, shares: {shares}}}"
    assert first_pair(f"source: a.csv\ntarget: {target}\n").target_shares.tolist() == [
        0.25,
        0.75,
        0,
    ]


def test_each_pooled_table_has_its_labels_filter_and_columns(tables):
    text = f"""
source:
  table:
    - a.csv
    - {{table: german.csv, labels: {{W: angry, N: neutral, T: sad}}, where: {{label: [W, T]}}}}
    - {{table: clinic.csv, columns: {COLUMNS}, where: {{sex: F, outcome: neutral}}}}
  where: {{label: [angry, neutral]}}
  labels: {{angry: upset, sad: upset}}
target: {{table: d.csv, labels: {{angry: upset, sad: upset}}}}
"""
    [(plan, (source, _))] = planned(file_of(text))
    kept = [
        tables["a"].query("label != 'sad'"),
        tables["b"].query("label != 'neutral'"),
        tables["c"].query("label == 'neutral' and sex == 'F'"),
    ]
    expected = pd.concat(kept)
    np.testing.assert_allclose(source.X, expected[sorted(FEATURES)])
    assert source.y.tolist() == (expected["label"] != "neutral").astype(int).tolist()
    assert np.bincount(source.corpora).tolist() == list(map(len, kept))
    assert plan.study.source.startswith("a+german(label=W|T)+clinic(")


def test_one_file_listed_twice_keeps_its_speakers_whole():
    items = "[{table: a.csv, where: {label: angry}}, {table: a.csv, where: {label: sad}}]"
    source = first_pair(f"source: {{table: {items}}}\ntarget: {{table: {items}}}\n").source
    assert (len(set(source.ids)), len(set(source.speakers))) == (32, 8)


def test_pooled_tables_may_spell_a_feature_in_different_case(tables):
    tables["b"].rename(columns=str.upper).to_csv("b.csv", index=False)
    [(_, (source, _))] = planned(file_of("source: {table: [a.csv, b.csv]}\ntarget: c.csv\n"))
    np.testing.assert_allclose(source.X, pd.concat([tables["a"], tables["b"]])[sorted(FEATURES)])


def test_each_corpus_in_turn_is_the_target_of_the_others(tables, monkeypatch):
    reads, read_csv = Counter(), pd.read_csv
    monkeypatch.setattr(
        pd, "read_csv", lambda file, **how: reads.update([file.name]) or read_csv(file, **how)
    )
    german = "{table: german.csv, labels: {W: angry, N: neutral, T: sad}, name: b}"
    clinic = f"{{table: clinic.csv, columns: {COLUMNS}, name: c}}"
    plans = planned(file_of(f"leave_one_out: [a.csv, {german}, {clinic}, d.csv, e.csv]\n"))
    assert list(reads.values()) == [1] * 5
    for name, (plan, (source, target)) in zip("abcde", plans, strict=True):
        others = pd.concat([tables[other] for other in "abcde" if other != name])
        assert (plan.study.source, plan.study.target) == (f"all but {name}", name)
        np.testing.assert_allclose(source.X, others[sorted(FEATURES)])
        np.testing.assert_allclose(target.X, tables[name][sorted(FEATURES)])
        assert np.array(CLASSES)[source.y].tolist() == others["label"].tolist()
        assert (len(set(source.speakers)), len(set(source.corpora))) == (32, 4)
        [(again, _)] = planned(plan.study.config)
        assert again.study.key == plan.study.key


def test_leaving_one_out_still_finds_the_same_people(tables):
    noise = np.random.default_rng(9).normal(scale=0.5, size=(48, 20))
    tables["a"].assign(**(tables["a"][FEATURES] + noise)).to_csv("again.csv", index=False)
    assert "they share at least" in refusal(file_of("leave_one_out: [a.csv, b.csv, again.csv]\n"))


def test_files_of_one_name_in_like_folders_get_different_names(tables):
    for name in "abc":
        Path(name, "set").mkdir(parents=True)
        Path(f"{name}.csv").rename(f"{name}/set/corpus.csv")
    paths = [f"{name}/set/corpus.csv" for name in "abc"]
    pairs = open_corpora(SweepConfig.load({"name": "n", "leave_one_out": paths}))
    assert [(source.name, target.name) for source, target in pairs] == [
        (f"all but set#{n}", f"set#{n}") for n in (1, 2, 3)
    ]


def test_an_export_moves_reproduces_and_predicts_with_the_users_ids(tables):
    german = "{table: german.csv, labels: {W: angry, N: neutral, T: sad}, shares: *even}"
    text = f"""
pairs:
  source: a.csv
  target: {{table: d.csv, shares: &even {{angry: 1, neutral: 1, sad: 1}}}}
leave_one_out: [a.csv, {german}, {{table: clinic.csv, columns: {COLUMNS}}}]
"""
    first = dasuite.sweep(file_of(text), workers=0, quiet=True).studies.iloc[-1]
    dasuite.export("s", "out/best.yaml", study=first["run_id"], model="model", quiet=True)
    written = yaml.safe_load(Path("out/best.yaml").read_text())
    labels = {"W": "angry", "N": "neutral", "T": "sad"}
    assert written["source"] == {
        "table": ["../a.csv", {"table": "../german.csv", "labels": labels}],
        "name": "all but clinic",
    }
    again = dasuite.sweep("out/best.yaml", workers=0, quiet=True).studies
    assert again["target/uar"].tolist() == [first["target/uar"]]

    tables["clinic"].drop(columns=["Outcome", "Patient"]).to_csv("new.csv", index=False)
    answers = dasuite.predict("model", "new.csv", workers=0, quiet=True)
    assert answers["id"].tolist() == tables["c"]["id"].tolist()
    assert answers.pop("visit no").equals(answers["id"])
    pd.testing.assert_frame_equal(answers, dasuite.predict("model", "c.csv", workers=0, quiet=True))


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_renamed_column_is_no_feature_and_its_namesake_is_metadata(tables, ending):
    numbers = tables["c"]["label"].map(CLASSES.index)
    table = tables["clinic"].assign(Outcome=numbers, label=0.5 + np.arange(48) % 2, ID=7)
    write = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}[ending]
    write(f"t.{ending}", index=False)
    source = f"{{table: t.{ending}, columns: {COLUMNS}, labels: {{0: angry, 1: neutral, 2: sad}}}}"
    [(plan, (domain, _))] = planned(file_of(f"source: {source}\ntarget: a.csv\n"))
    assert plan.data.table.view == {"all": sorted(FEATURES)}
    assert domain.y.tolist() == numbers.tolist()
    assert domain.ids.tolist() == tables["c"]["id"].tolist()
    assert domain.speakers.tolist() == list(map(str, tables["c"]["speaker"]))
    assert set(plan.truth.source.metadata) == {"sex", "label", "id"}


def test_recordings_may_stand_under_any_name():
    write_wav(Path("one.wav"), np.zeros(1600))
    Path("t.csv").write_text("Recorded at home\nFile,From,audio,age\none.wav,0.01,loud,31\n")
    spec = {"table": "t.csv", "columns": {"audio": "file", "start": "from"}}
    config = SweepConfig.load({"name": "n", "source": spec, "target": spec})
    corpus = Corpus.open(config.source[0])
    [recording] = corpus.recordings("mel", config.extraction)
    assert (recording.path.name, recording.start, corpus.ids) == ("one.wav", 0.01, ["one"])
    assert corpus.metadata.to_dict("list") == {"audio": ["loud"], "age": ["31"]}


def test_force_spares_a_file_that_any_column_names():
    Path("t.csv").write_text("File,age,notes\nclips/one.mp3,31.5,See above.\n~b.csv,4,\n")
    assert list(recordings_at_risk([Path("t.csv")], True)) == [
        Path("clips/one.mp3"),
        Path("~b.csv"),
    ]


@pytest.mark.parametrize("header", ["Outcome", "meta.outcome"])
@pytest.mark.parametrize(
    ("where", "rows", "marked"),
    [
        ("OUTCOME: sad", 16, True),
        ("label: sad", 16, True),
        ("meta.label: F", 24, False),
        ("patient: [1, 2]", 12, False),
        ("speaker: [1, 2]", 12, False),
    ],
)
def test_where_takes_either_name_and_a_filter_on_labels_is_marked(
    tables, header, where, rows, marked
):
    tables["clinic"].rename(columns={"Outcome": header, "sex": "label"}).to_csv("t.csv")
    item = f"{{table: t.csv, where: {{{where}}}}}"
    target = first_pair(f"source: a.csv\ntarget: {{table: [{item}], columns: {COLUMNS}}}\n").target
    assert (len(target.ids), target.filtered_by_label) == (rows, marked)


def target_with(keys, table="b.csv"):
    return f"source: a.csv\ntarget:\n  table: {table}\n  {keys}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            target_with("shares: {angry: 1, sad: 1}"),
            "line 4 (target.shares): no share is given for",
        ),
        (
            target_with("shares:\n    sad: 1\n    angy: 1"),
            "line 6 (target.shares.angy): unknown cl",
        ),
        (target_with("shares: {angry: -1}"), "line 4 (target.shares.angry): expected greater"),
        (target_with("shares: {angry: nan}"), "line 4 (target.shares.angry): expected a finite"),
        (target_with("shares: {angry: 0, sad: 0}"), "every share is 0"),
        (target_with("shares: {angry: 10%, sad: 90}"), "every share with `%`, or none"),
        (target_with("shares: {angry: 1, Angry: 2}"), "a class is given twice"),
        ("source: {table: a.csv, shares: {sad: 1}}\ntarget: b.csv\n", "line 1 (source.shares)"),
        (target_with("columns: {label: outcom}", "clinic.csv"), "Did you mean 'Outcome'?"),
        (target_with("columns: {lable: outcome}", "clinic.csv"), "Did you mean 'label'?"),
        (target_with("columns: {outcome: label}", "clinic.csv"), "Did you mean `label: outcome`?"),
        (target_with("columns: {id: sex, speaker: Sex}"), "to both `id` and `speaker`"),
        (
            target_with("columns: {id: Patient}", "clinic.csv"),
            "row 3, column 'Patient': '1' is also",
        ),
        (
            target_with("", "\n    - a.csv\n    - {table: b.csv, lables: {}}"),
            "line 5 (target.table.la",
        ),
        (
            target_with("", "[{where: {sex: F}}]"),
            "line 3 (target.table.table): `table:` is missing",
        ),
        ("leave_one_out: [a.csv]\n", "line 1 (leave_one_out): list two or more corpora"),
        ("leave_one_out:\n- a.csv\n- b.csv\n- ./a.csv\n", "line 4 (leave_one_out): this corpus is"),
        ("leave_one_out: [a.csv, b.csv]\ntarget: c.csv\n", "`source:` is missing"),
        ("leave_one_out: [a.csv, {table: b.csv, nam: x}]\n", "Did you mean 'name'?"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_is_named_with_its_place(text, message):
    assert message in refusal(file_of(text))


READING = {
    "where": st.just({"sex": ["F"]}),
    "labels": st.dictionaries(st.sampled_from("WNT"), st.sampled_from("WNT"), min_size=1),
    "columns": st.just({"label": "Outcome"}),
}
PATHS = st.sampled_from(["a.csv", "deep/b.csv"])
TABLES = PATHS | st.fixed_dictionaries({"table": PATHS}, optional=READING)
CORPORA = st.fixed_dictionaries(
    {"table": TABLES | st.lists(TABLES, min_size=1, max_size=3)},
    optional=READING | {"shares": st.just({"W": "10%", "N": "90%"})},
)
VALIDATOR = jsonschema.Draft202012Validator(dasuite.schema())


@settings(max_examples=30)
@given(CORPORA, CORPORA)
def test_any_corpus_fits_the_schema_survives_writing_and_is_read_alike_in_a_pool(first, second):
    given = {"name": "n", "leave_one_out": [first | {"name": "x"}, second, "c.csv"]}
    VALIDATOR.validate(given)
    config = SweepConfig.load(given)
    Path("again.yaml").write_text(config.to_yaml())
    assert SweepConfig.load("again.yaml").model_dump() == config.model_dump()
    *_, (pool, _) = config.corpus_pairs()
    assert pool.tables == config.leave_one_out[0].tables + config.leave_one_out[1].tables


@pytest.mark.parametrize("width", [3, 400])
def test_speakers_are_whitened_as_by_an_svd(width):
    X, speakers = np.random.default_rng(0).normal(size=(60, width)), np.arange(60) // 5
    means = X.reshape(12, 5, width).mean(axis=1)
    residuals = X - means[speakers]
    scatter = residuals.T @ residuals
    axes, variances, _ = np.linalg.svd(scatter + np.trace(scatter) / width * np.eye(width))
    expected = normalize(means @ axes / np.sqrt(variances) @ axes.T)
    np.testing.assert_allclose(_centres(X, speakers), expected, atol=1e-9)
