import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import ROOT, config_for, planned, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import dasuite
from dasuite import InputError, SweepConfig
from dasuite.corpora.demo import SWEEP_FILE
from dasuite.planning.expand import check_config, expand_studies
from dasuite.space import list_values

HEAD = "source: source.csv\ntarget: target.csv\n"


def study(text):
    return f"{HEAD}studies:\n  - method: sa\n    {text}\n"


def sweep_file(text):
    config_for()
    Path("s.yaml").write_text(text)
    return "s.yaml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "studys: []", "line 3 (studys): unknown key 'studys'. Did you mean 'studies'?"),
        (HEAD + "studies: [{method: dan}]", "unknown method 'dan'. Did you mean 'dann'?"),
        (
            study("view: vizual"),
            "line 5 (studies.view): in source, unknown view 'vizual'. Did you mean 'vis",
        ),
        (study("view: gaze"), "needs a column `openface` or `video`"),
        (study("params: {dims: 3}"), "line 5 (studies.params.dims): unknown sa parameter 'dims'"),
        (study("params: {dim: 2.5}"), "dim must be a whole number"),
        (study("params: {k: 0}"), "k must be at least 1"),
        (study("params: {k: {low: 5, high: 2}}"), "`low` (5) is above `high` (2)"),
        (study("params: {k: {low: 1, hihg: 2}}"), "Did you mean 'high'?"),
        (study("params: {k: 500}"), "k can be at most"),
        (study("params: {C: 1}"), "C applies only with `classifier: logistic or svm`"),
        (study("params: {scale: perdomain}"), "Did you mean 'per-domain'?"),
        (study("members: [{dim: 2}]"), "a member needs one value for each of: k"),
        (study("sampler: tree"), "line 5 (studies.sampler): unknown sampler 'tree'"),
        (study("trials: many"), "line 5 (studies.trials): expected a valid integer"),
        (study("view: all") + "select: orcale", "line 6 (select): unknown rule 'orcale'"),
        (study("view: all") + "positive: deceptiv", "Did you mean 'deceptive'?"),
        (study("view: all") + "features: [audoi.*]", "matches no numeric column"),
        (study("view: all") + "extraction: {calculators: skewnes}", "Did you mean 'skewness'?"),
        (study("view: all") + "extraction: {calculators: {quantile: {z: 1}}}", "cannot compute"),
        (study("view: all") + "format: 3", "needs a newer dasuite"),
        (study("view: all") + "target: x.csv", "line 6: 'target' is given twice"),
        (HEAD + "studies:\n\t- method: sa", "line 4: not valid YAML"),
        ("target: target.csv\nstudies: [{method: sa}]", "`source:` is missing"),
        ("- a\n- b", "expected keys"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested deeper"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "with its aliases expanded",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_reported_with_its_place(text, message):
    said = refusal(sweep_file(text))
    assert said.startswith("s.yaml")
    assert message in said


def test_scalars_mean_what_they_say():
    text = """
        Source: {table: data\\a.csv, where: {speaker: 007}, labels: {no: off, yes: on}}
        target: b.csv
        positive: on
        studies: {method: DANN, params: {learning_rate: 1e-3}}
    """
    config = SweepConfig.load(sweep_file(text))
    assert config.name == "s"
    assert config.source[0].table == [Path("data/a.csv").resolve()]
    assert config.source[0].where == {"speaker": ["007"]}
    assert (config.source[0].labels, config.positive) == ({"no": "off", "yes": "on"}, "on")


def test_ranges_lists_and_fixed_values_make_the_space():
    text = HEAD + (
        "studies: [{method: dann, params: {fusion: [Attention, hadamard], learning_rate: 1e-2,"
        " dropout: {low: 0, high: 0.3, step: 0.1}}}]"
    )
    [(plan, _)] = planned(sweep_file(text))
    assert list(list_values(plan.study.space.searched["feature_dim"])) == list(range(50, 501, 50))
    assert list(list_values(plan.study.space.searched["dropout"])) == [0, 0.1, 0.2, 0.3]
    assert plan.study.space.fixed["learning_rate"] == 0.01
    assert (plan.study.space.size, plan.study.n_trials) == (80, 20)


def test_late_fusion_gives_each_modality_its_own_parameters():
    params = {"fusion": ["early", "late"], "dim": [1, 2], "k": 3, "visual.k": [1, 5]}
    studies = [{"method": "sa", "view": ["audio", "audio+visual"], "params": params}]
    plans = [plan for plan, _ in planned(config_for(studies=studies))]
    assert [p.study.name for p in plans] == ["sa audio", "sa audio+visual", "sa audio+visual late"]
    assert list(plans[2].study.space.searched) == ["audio.dim", "visual.dim", "visual.k"]


@given(st.text(min_size=1).filter(lambda s: s == s.strip() and s.isprintable()))
def test_any_label_survives_a_written_sweep_file(label):
    source = {"table": "a.csv", "labels": {label: label}}
    given = {"name": "n", "source": source, "target": "b.csv", "positive": label}
    config = SweepConfig.load(given | {"studies": [{"method": "sa"}]})
    Path("again.yaml").write_text(config.to_yaml(), encoding="utf-8")
    assert SweepConfig.load("again.yaml").model_dump() == config.model_dump()


@pytest.mark.parametrize("path", sorted((ROOT / "sweeps").glob("*.yaml")), ids=lambda p: p.name)
def test_the_ready_sweep_files_load(path):
    assert SweepConfig.load(path).name == path.stem


KEYS = "name source target pairs table where labels studies method view params dim low high seed"
JUNK = st.recursive(
    st.sampled_from([None, "sa", "source.csv", "no", "007", -1, 2, 0.5, "", "audio"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=150)
@given(st.sampled_from([*SweepConfig.model_fields, "view", "params", "members", "trials"]), JUNK)
def test_any_value_anywhere_is_understood_or_refused_by_its_line(key, value):
    config = {"source": "a.csv", "target": "b.csv", "studies": [{"method": "sa"}]}
    (config if key in SweepConfig.model_fields else config["studies"][0])[key] = value
    Path("s.yaml").write_text(yaml.safe_dump(config))
    try:
        loaded = check_config(SweepConfig.load("s.yaml"))
        assert all(entry.space.size for entry in expand_studies(loaded))
    except InputError as error:
        assert str(error).startswith("s.yaml, line ")
    else:
        Path("again.yaml").write_text(loaded.to_yaml())
        assert SweepConfig.load("again.yaml").model_dump() == loaded.model_dump()


def test_the_schema_takes_good_files_and_finds_mistakes():
    validator = jsonschema.Draft202012Validator(dasuite.schema())
    validator.check_schema(validator.schema)
    manual = re.findall(r"```yaml\n(name:.*?)```", (ROOT / "docs/sweep-files.md").read_text(), re.S)
    late = study("view: a+b\n    params: {fusion: [early, late], a.dim: 3, C: {low: 1, high: 9}}")
    ready = [path.read_text() for path in (ROOT / "sweeps").glob("*.yaml")]
    for text in (*manual, *ready, SWEEP_FILE, late):
        validator.validate(yaml.safe_load(text))
    wrong = ["params: {dims: 3}", "params: {k: 0}", "params: {k: {low: 1}}", "veiw: all"]
    for text in (*map(study, wrong), study("view: all") + "select: best", "studies: {method: sa}"):
        assert not validator.is_valid(yaml.safe_load(text)), text
