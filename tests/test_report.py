import html
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SMALL_SA, artifact, config_for, runs, small_pair, write_recordings
from statsmodels.stats.multitest import multipletests

import dasuite
from dasuite.reporting.table import latex

AWKWARD = ["<b>", "=1+1", "50%_x", r"$\frac{$"]


def page_of(name, folder="out", **options):
    return dasuite.report(name, folder, quiet=True, **options).read_text()


def verdict_of(page):
    return html.unescape(re.search(r'class="verdict">(.*?)</p>', page)[1])


def test_a_report_has_the_sweeps_numbers_and_says_what_they_show():
    studies = [SMALL_SA | {"view": ["audio", "audio+visual"]}]
    config = config_for(*small_pair(120, signal=2.5), studies=studies, seed=[0, 1])
    result = dasuite.sweep(config, quiet=True)
    page = page_of("test")
    assert re.match(
        r"Picked by consensus, .* over 4 studies; .* beat chance in 4", verdict_of(page)
    )
    assert not re.search(r'src="(?!data:)', page)
    assert result.link in html.unescape(page)

    table = pd.read_csv("out/tables/studies.csv")
    np.testing.assert_allclose(table["target/uar"], result.studies["target/uar"])
    np.testing.assert_allclose(
        table["holm/scaled"], multipletests(table["p/scaled"], method="holm")[1]
    )
    seeds = pd.read_csv("out/tables/seeds.csv")
    assert list(seeds["study"]) == ["sa audio", "sa audio+visual"]
    assert seeds["source/uar_sd"][0] == pytest.approx(table["source/uar"][:2].std())
    clips = artifact(result, table["run_id"][0]).query("domain == 'target'")
    confusion = pd.read_csv("out/tables/study-1-confusion-target.csv", index_col=0)
    np.testing.assert_array_equal(confusion, pd.crosstab(clips["label"], clips["prediction"]))
    assert list(pd.read_csv("out/tables/metadata.csv")["corpus"]) == ["source", "target", "both"]
    figures = list(Path("out/figures").iterdir())
    assert len(figures) == 2 + 4 * 5
    assert all(figure.read_bytes().startswith(b"%PDF") for figure in figures)
    [logged] = runs(result, "report")
    assert result.store.read(logged.info.run_id, "report.html").decode() == page

    Path("out/tables/mine.csv").write_text("kept")
    assert "read the target's labels" in verdict_of(page_of("test", select="oracle"))
    assert "oracle" in Path("out/tables/marked.tex").read_text()
    assert Path("out/tables/mine.csv").read_text() == "kept"
    Path("other").mkdir()
    Path("other/report.html").write_text("mine")
    with pytest.raises(dasuite.InputError, match="--force"):
        page_of("test", "other")


def test_a_report_on_several_pairs_and_an_unlabelled_target():
    source, target = small_pair()
    config = config_for(source, target.drop(columns="label"))
    dasuite.sweep(config, quiet=True)
    assert "the target has no labels" in verdict_of(page_of("test"))

    small_pair(seed=1)[0].to_csv("second.csv", index=False)
    pairs = {"source": ["source.csv", "second.csv"], "target": ["second.csv", "target.csv"]}
    table = dasuite.sweep(config | pairs, quiet=True).studies.set_index(["source", "target"])
    page_of("test", select="ensemble")
    page_of("test")
    matrix = pd.read_csv("out/tables/matrix-1.csv", index_col=0)
    assert matrix.loc["source", "second"] == pytest.approx(table["target/uar"]["source", "second"])


def test_users_text_stays_text_and_a_label_filter_is_marked_everywhere():
    source, target = small_pair(64)
    for table in (source, target):
        table["label"] = np.resize(AWKWARD, len(table))
        table["id"] = "@" + table["id"]
        table["meta.<i>"] = table["meta.sex"]
    config = config_for(source, target, name="<script>x</script>")
    config["target"] = {"table": "target.csv", "where": {"label": AWKWARD[:3]}, "name": "=t"}
    result = dasuite.sweep(config, quiet=True)
    page = page_of(config["name"])
    assert not re.search("<(b|i|script)>", page)
    assert all(html.escape(label) in page for label in AWKWARD)
    for file in Path("out/tables").glob("*.csv"):
        assert not re.search(r"(^|,)\"?[=@]", file.read_text(), re.MULTILINE), file
    assert r"50\%\_x" in Path("out/tables/study-1-shares.tex").read_text()
    assert "'=1+1" in set(artifact(result, result.trials["run_id"][0])["label"])
    [study] = runs(result, "study")
    assert "<b>" not in study.data.tags["mlflow.note.content"]

    dasuite.export(config["name"], "best.yaml", model="model", quiet=True)
    assert set(dasuite.predict("model", "target.csv", quiet=True)["prediction"]) <= set(AWKWARD)
    files = ["best.yaml", "model/MLmodel", "out/tables/studies.csv", "out/report.html"]
    for text in (study.info.run_name, *(Path(file).read_text() for file in files)):
        assert "target filtered by its labels" in " ".join(text.split())


def test_latex_escapes_every_special_character():
    assert latex(r"[a]&\{}_#$%") == r"{[}a]\&\textbackslash{}\{\}\_\#\$\%"


def test_the_published_experiment_runs_on_any_two_tables():
    tables = write_recordings("lab"), write_recordings("court", offset=20)
    script = ROOT / "experiments/subspace_alignment/run.py"
    words = [sys.executable, script, *tables, "--positive", "high", "--trials", "2", "-o", "out"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    marked = pd.read_csv("out/tables/marked.csv")
    assert list(marked["study"].str.removeprefix("sa ")) == [
        *["audio", "mfcc", "egemaps", "visual", "fau", "gaze", "pose"],
        *["audio+visual", "audio+visual late"],
    ]
    assert len(pd.read_csv("out/tables/cues.csv")) == 89
