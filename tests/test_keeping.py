"""Results outlive crashes, a full disk, upgrades and later versions."""

import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import optuna
import pandas as pd
import pytest
import yaml
from helpers import ROOT, SMALL_SA, command, config_for, runs

import dasuite

SAMPLES = sorted((ROOT / "tests" / "samples").glob("format-*.tar.xz"))


def test_random_kills_lose_nothing():
    script = ROOT / "experiments" / "benchmarks" / "soak.py"
    words = [sys.executable, script, "--kills", "4", "--dims", "1"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert "4 kills: 63 runs, the same as unbroken ones" in done.stdout, done.stderr


def test_a_full_disk_stops_a_sweep_cleanly_and_room_lets_it_finish():
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    Path("mlruns").mkdir()
    small = "mount -t tmpfs -o size=9m none mlruns"
    if not shutil.which("unshare") or subprocess.run([*mount, small]).returncode:
        pytest.skip("this machine lets no process mount a small disk")
    studies = [{"method": "sa", "params": {"dim": [2, 3, 4, 5], "k": {"low": 1, "high": 20}}}]
    Path("s.yaml").write_text(yaml.safe_dump(config_for(studies=studies)))
    sweep = f"{small}; {shlex.join(command('sweep', 's.yaml'))}; echo $?; cp -a mlruns full"
    done = subprocess.run([*mount, sweep], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
    assert "the same command goes on" in done.stderr
    assert "Traceback" not in done.stderr

    Path("mlruns").rmdir()
    Path("full").rename("mlruns")
    kept = set(dasuite.show("test").trials["run_id"])
    result = dasuite.sweep("s.yaml", quiet=True)
    assert set() < kept < set(result.trials["run_id"])
    assert [run.info.status for run in runs(result, "trial")] == ["FINISHED"] * 80


def test_two_sweeps_share_a_new_store():
    drivers = []
    for name in ("one", "two"):
        Path(f"{name}.yaml").write_text(yaml.safe_dump(config_for(name=name)))
    for name in ("one", "two"):
        words = command("sweep", f"{name}.yaml", "--workers", 1)
        drivers.append(subprocess.Popen(words, stdout=subprocess.DEVNULL))
    assert [driver.wait(200) for driver in drivers] == [0, 0]
    assert dasuite.show().set_index("sweep")["trials"].to_dict() == {"one": 6, "two": 6}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_what_each_format_version_stored_still_opens(sample):
    """`samples/write.py` wrote it, on simulated corpora, in another folder."""
    shutil.unpack_archive(sample, ".", filter="data")
    then, result = pd.read_csv("trials.csv"), dasuite.show("sample")
    pd.testing.assert_frame_equal(result.trials[then.columns], then, check_dtype=False)
    assert all(result.store.read(run, "roc.png") for run in then["run_id"])
    assert list(dasuite.sweep("sample.yaml", quiet=True).trials["run_id"]) == list(then["run_id"])
    for method in ("sa", "dann"):
        answers = dasuite.predict(f"{method}-model", "target.csv", quiet=True)
        pd.testing.assert_frame_equal(answers, pd.read_csv(f"{method}-answers.csv"), atol=1e-9)
    again = dasuite.sweep("sa-best.yaml", quiet=True)
    assert again.studies["target/auc"][0] == result.studies["target/auc"][0]


def revision(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def test_a_store_of_an_older_mlflow_is_backed_up_and_upgraded():
    old = "f5a4f2784254"  # the schema of MLflow 2.17
    Path("mlruns").mkdir()
    script = f"""
import sqlalchemy, alembic.command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base
Base.metadata.create_all(sqlalchemy.create_engine(uri := "sqlite:///mlruns/mlflow.db"))
alembic.command.upgrade(_get_alembic_config(uri), "{old}")
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    with closing(sqlite3.connect("mlruns/mlflow.db")) as db, db:
        db.execute("INSERT INTO experiments (name, lifecycle_stage) VALUES ('mine', 'active')")
    shutil.copytree("mlruns", "newer/mlruns")

    result = dasuite.sweep(config_for(), workers=1, quiet=True)
    assert result.studies["trials"][0] == 6
    assert result.store.client.get_experiment_by_name("mine")
    assert revision(f"mlruns/mlflow.before-upgrade-{old}.db") == old != revision("mlruns/mlflow.db")

    os.chdir("newer")
    with closing(sqlite3.connect("mlruns/mlflow.db")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(dasuite.InputError, match="is unchanged, since this MLflow cannot upgrade"):
        dasuite.show()
    assert revision("mlruns/mlflow.db") == "future"


def test_studies_are_exported_for_optuna():
    studies = [SMALL_SA, {"method": "knn", "view": "audio", "params": {"k": [1, 2]}}]
    result = dasuite.sweep(config_for(studies=studies), workers=1, quiet=True)
    best = result.trials.groupby("study")["score"].max().to_dict()
    assert {name: study.best_value for name, study in result.optuna().items()} == best
    for file in ("studies.db", "studies.log"):
        dasuite.export("test", optuna=file, quiet=True)
    journal = optuna.storages.journal.JournalFileBackend("studies.log")
    for storage in ("sqlite:///studies.db", optuna.storages.JournalStorage(journal)):
        found = optuna.get_all_study_summaries(storage)
        assert {own.study_name: own.best_trial.value for own in found} == best
        assert [own.n_trials for own in found] == [6, 2]
    with pytest.raises(dasuite.InputError, match="store"):
        dasuite.export("test", optuna="mlruns/mlflow.db", quiet=True)


def test_a_sweep_file_cannot_run_code():
    Path("s.yaml").write_text("source: !!python/object/apply:os.mkdir [ran]\ntarget: t.csv\n")
    with pytest.raises(dasuite.InputError):
        dasuite.sweep("s.yaml")
    assert not Path("ran").exists()
