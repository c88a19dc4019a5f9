"""Whole sweeps, through the Python API, on a real store."""

import io
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml
from helpers import (
    DATA,
    ROOT,
    SMALL_DANN,
    SMALL_SA,
    artifact,
    command,
    config_for,
    needs,
    runs,
    small_pair,
)
from mlflow import MlflowClient
from PIL import Image
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import dasuite


def sweep(config, workers=0):
    return dasuite.sweep(config, workers=workers, quiet=True)


def test_mlflow_holds_what_the_manual_promises():
    result = sweep(config_for(positive="deceptive", select="source-cv"))
    [study], trials = runs(result, "study"), runs(result, "trial")
    assert len(trials) == 6
    assert {run.data.tags["mlflow.parentRunId"] for run in trials} == {study.info.run_id}
    run = next(run for run in trials if run.info.run_name == "sa all dim=3 k=5")
    named = {"method": "sa", "view": "all", "source": "source", "target": "target", "k": "5"}
    assert named.items() <= run.data.params.items()
    parts = ("source", "target", "baseline", "scaled")
    scores = ("accuracy", "auc", "f1", "macro_f1", "uar")
    extra = {
        "score",
        "param/dim",
        "param/k",
        "source/n",
        "target/n",
        *(f"domain/{gap}" for gap in ("before", "unexplained", "after")),
    }
    assert set(run.data.metrics) == {f"{p}/{s}" for p in parts for s in scores} | extra
    assert run.data.metrics["score"] == run.data.metrics["source/uar"]
    assert run.data.metrics["domain/after"] < run.data.metrics["domain/before"]
    for domain, rows in artifact(result, run.info.run_id).groupby("domain"):
        uar = metrics.balanced_accuracy_score(rows["label"], rows["prediction"])
        auc = metrics.roc_auc_score(rows["label"] == "deceptive", rows["p_deceptive"])
        assert (uar, auc) == pytest.approx(
            [run.data.metrics[f"{domain}/{m}"] for m in ("uar", "auc")]
        )

    images = {
        name: [Image.open(io.BytesIO(result.store.read(r.info.run_id, name))) for r in trials]
        for name in ("roc.png", "tsne.png")
    }
    assert [len({image.tobytes() for image in own}) for own in images.values()] == [6, 2]
    assert study.data.metrics["score"] == result.trials["score"].max()
    assert study.data.metrics["oracle/uar"] == result.trials["target/uar"].max()
    stored = MlflowClient(result.store.location.uri).list_artifacts(study.info.run_id)
    wanted = "best.yaml landscape.png left_out.csv provenance.json roc.png sweep.yaml tsne.png"
    assert set(wanted.split()) <= {file.path for file in stored}
    client = MlflowClient(result.store.location.uri)
    large = client.search_runs([result.experiment_id], "metrics.`param/k` > 2")
    assert sorted(run.data.params["k"] for run in large) == ["3", "3", "5", "5"]
    assert "param/k" not in result.trials
    sheet = Image.open(io.BytesIO(result.store.read(study.info.run_id, "leaders.png")))
    for column, run_id in enumerate(result.trials.nlargest(3, "score")["run_id"]):
        roc = Image.open(io.BytesIO(result.store.read(run_id, "roc.png"))).convert("RGB")
        roc = roc.resize((340, 353))
        corner = (340 * column, sheet.height - 353, 340 * (column + 1), sheet.height)
        assert sheet.crop(corner).tobytes() == roc.tobytes()
    assert result.optuna("1").best_value == result.trials["score"].max()


def test_the_targets_labels_steer_nothing():
    """Nor does the number of workers."""
    source, target = small_pair()
    shuffled = target.assign(label=np.random.default_rng(0).permutation(target["label"]))
    studies = [{"method": "sa", "view": "audio+visual", "trials": 12}, SMALL_DANN]
    seen = []
    for place, table in enumerate([target, shuffled, target.drop(columns="label")]):
        name = f"v{place}"
        result = sweep(config_for(source, table, name=name, studies=studies), 2 - place % 2)
        trials = result.trials
        assert ("target/uar" in trials) == (place < 2)
        exported = [
            dasuite.export(name, study=study, select=rule, quiet=True).studies
            for study in ("sa", "dann")
            for rule in ("source-cv", "consensus", "ensemble", *["circular"] * (study == "sa"))
        ]
        seen.append(
            (
                trials.filter(regex="^(dim|k|feature_dim|score|source/|domain/)").to_csv(),
                [artifact(result, run).drop(columns="label").to_csv() for run in trials["run_id"]],
                exported,
            )
        )
    assert seen[0] == seen[1] == seen[2]


def test_running_again_adds_only_what_is_missing_and_never_mixes_data():
    def grid(ks):
        return config_for(studies=[{"method": "knn", "params": {"k": ks}}])

    def ids(result):
        return set(result.trials["run_id"])

    first = ids(sweep(grid([1, 3])))
    assert ids(sweep(grid([1, 3]))) == first
    wider = sweep(grid([1, 3, 5]))
    assert first < ids(wider)
    assert len(runs(wider, "trial")) == 3
    assert list(sweep(grid([3, 5])).trials["k"]) == [5, 3]

    picked = dasuite.export("test", quiet=True).studies[0].params["k"]
    MlflowClient(wider.store.location.uri).delete_run(wider.trials.set_index("k")["run_id"][picked])
    assert dasuite.export("test", quiet=True).studies[0].params["k"] != picked
    assert sorted(sweep(grid([1, 3, 5])).trials["k"]) == [1, 3, 5]

    config = grid([1, 3])
    small_pair(seed=5)[1].to_csv("target.csv", index=False)
    with pytest.raises(dasuite.InputError, match="have changed"):
        dasuite.export("test", model="model", quiet=True)
    changed = sweep(config)
    assert not ids(changed) & first
    assert (len(changed.earlier), len(runs(changed, "trial"))) == (1, 5)

    MlflowClient(changed.store.location.uri).delete_experiment(changed.experiment_id)
    assert len(runs(sweep(config), "trial")) == 2


def test_a_failed_trial_is_recorded_with_its_cause_and_the_rest_go_on():
    source, target = small_pair()
    for table in (source, target):
        table[table.columns[4:]] *= 1e30
    params = {"feature_dim": 8, "epochs": 2, "scale": ["none", "per-domain"]}
    config = config_for(source, target, studies=[{"method": "dann", "params": params}])
    result = sweep(config)
    assert list(result.studies.loc[0, ["trials", "failed", "scale"]]) == [1, 1, "per-domain"]
    [failed] = [run for run in runs(result, "trial") if run.info.status == "FAILED"]
    assert "the loss diverged" in failed.data.tags["dasuite.error"]
    assert len(runs(sweep(config), "trial")) == 2


def test_the_same_corpus_runs_as_folds_scaled_by_the_training_folds():
    source = small_pair()[0]
    result = sweep(config_for(source, source, studies=[{"method": "knn", "params": {"k": 3}}]))
    X, folds = source.iloc[:, 4:].to_numpy(), np.array(result.results[0].truth.folds)
    answers = artifact(result, result.trials["run_id"][0]).query("domain == 'target'")["prediction"]
    for fold in range(3):
        training, held = X[folds != fold], X[folds == fold]
        peer = KNeighborsClassifier(3).fit(scale(training), source["label"][folds != fold])
        expected = peer.predict((held - training.mean(axis=0)) / training.std(axis=0))
        assert list(answers[folds == fold]) == list(expected)


def test_a_copied_project_keeps_its_plots_and_never_writes_into_the_original(monkeypatch, tmp_path):
    original, copy = tmp_path / "first 50%25 #?", tmp_path / "sécond"
    original.mkdir()
    monkeypatch.chdir(original)
    config = config_for()
    sweep(config)
    shutil.copytree(original, copy)
    before = sorted((original / "mlruns" / "artifacts").rglob("*"))
    monkeypatch.chdir(copy)
    wider = {"method": "sa", "params": SMALL_SA["params"] | {"dim": [2, 3, 4]}}
    assert len(runs(sweep(config | {"studies": [wider]}), "trial")) == 9
    assert sorted((original / "mlruns" / "artifacts").rglob("*")) == before
    assert set(tmp_path.iterdir()) == {original, copy}
    shutil.rmtree(original)
    result = dasuite.show("test")
    assert all(result.store.read(run, "roc.png") for run in result.trials["run_id"])
    assert dasuite.export("test", model="m", quiet=True).source[0].table == [copy / "source.csv"]


def test_a_second_driver_is_refused_and_ctrl_c_ends_the_first_tidily():
    """Other ways to stop it are in test_keeping.py."""
    studies = [
        {"method": "sa", "params": {"dim": {"low": 1, "high": 6}, "k": {"low": 1, "high": 20}}}
    ]
    Path("s.yaml").write_text(yaml.safe_dump(config_for(studies=studies)))
    driver = psutil.Popen(command("sweep", "s.yaml"), stderr=subprocess.PIPE, text=True)
    while len(list(Path().glob("mlruns/artifacts/*/*/artifacts/roc.png"))) < 5:
        assert driver.poll() is None
        time.sleep(0.05)
    driver.suspend()
    with pytest.raises(dasuite.InputError, match="already running"):
        sweep("s.yaml")
    workers = driver.children(recursive=True)
    driver.send_signal(signal.SIGINT)
    driver.resume()
    said = driver.communicate(timeout=60)[1]
    assert "Traceback" not in said
    assert "the same command goes on" in said
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []

    kept = {
        run.info.run_id
        for run in runs(dasuite.show("test"), "trial")
        if run.info.status == "FINISHED"
    }
    result = sweep("s.yaml", workers=2)
    assert kept < set(result.trials["run_id"])
    assert [run.info.status for run in runs(result, "trial")] == ["FINISHED"] * 120
    assert not result.trials.duplicated(["dim", "k"]).any()


def test_an_sa_sweep_from_an_unguarded_script_never_imports_tensorflow():
    """A decoy on the path catches an import in the driver or any worker."""
    Path("tensorflow.py").write_text("open('imported', 'w').close()\nraise ImportError")
    Path("script.py").write_text(
        f"import dasuite\nprint(dasuite.sweep({config_for()!r}).studies['trials'][0])"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "6\n", done.stderr
    assert not Path("imported").exists()


@needs("office-caltech")
def test_the_published_office_caltech_table():
    published = {
        ("amazon", "caltech"): (26.00, 39.80),
        ("amazon", "webcam"): (29.83, 37.63),
        ("caltech", "amazon"): (23.70, 42.07),
        ("caltech", "webcam"): (25.76, 32.20),
        ("webcam", "amazon"): (22.96, 34.34),
        ("webcam", "caltech"): (19.86, 28.76),
    }
    config = dasuite.SweepConfig.load(ROOT / "sweeps" / "office-caltech.yaml")
    config = config.with_paths(lambda path: DATA / "office-caltech" / path.name)
    table = sweep(config, workers=2).studies.set_index(["source", "target"])
    ours = 100 * table.loc[list(published), ["scaled/accuracy", "target/accuracy"]]
    np.testing.assert_allclose(ours, pd.DataFrame(published).T, atol=0.01)


def test_a_finished_sweep_leaves_nothing_in_the_databases_log():
    dasuite.sweep(config_for(studies={"method": "knn", "params": {"k": 1}}), workers=0, quiet=True)
    assert Path("mlruns/mlflow.db-wal").stat().st_size == 0
