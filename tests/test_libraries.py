"""What we assume of MLflow, Optuna, SQLAlchemy and the machine."""

import sys
import time
from pathlib import Path

import pytest
from helpers import config_for, runs, small_pair
from hypothesis import example, given
from hypothesis import strategies as st
from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

import dasuite
from dasuite.parameters import Parameter
from dasuite.records import Trial
from dasuite.results.optuna_study import frozen_trial
from dasuite.space import Space
from dasuite.workers import Workers, memory

ONE_TRIAL = [{"method": "knn", "params": {"k": 3}}]
GIB = 2**30


def test_the_store_lies_in_a_folder_whose_name_needs_escapes(monkeypatch, tmp_path):
    (folder := tmp_path / "données 100%").mkdir()
    monkeypatch.chdir(folder)
    dasuite.sweep(config_for(studies=ONE_TRIAL), workers=0, quiet=True)
    assert list(tmp_path.rglob("mlflow.db")) == [folder / "mlruns/mlflow.db"]


def test_views_may_have_names_that_mlflow_refuses():
    names = {"audio.": "eeg(raw).", "visual.": "eeg[raw]."}
    tables = [
        t.set_axis(t.columns.to_series().replace(names, regex=True), axis=1) for t in small_pair()
    ]
    params = {"fusion": "late", "eeg(raw).k": [3, 5], "eeg[raw].k": 7}
    studies = [{"method": "knn", "view": "eeg(raw)+eeg[raw]", "params": params}]
    result = dasuite.sweep(config_for(*tables, studies=studies), workers=0, quiet=True)
    assert sorted(result.trials["eeg(raw).k"]) == [3, 5]
    shown = [
        sorted(value for key, value in run.data.params.items() if key.startswith("eeg_raw_.k"))
        for run in runs(result, "trial")
    ]
    assert sorted(shown) == [["3", "7"], ["5", "7"]]


@given(st.integers(2, 30), st.integers(0, 5), st.integers(1, 9))
@example(3, 0, 3)
@example(3, 1, 3)
def test_a_step_such_as_a_third_stays_inside_optunas_distribution(parts, first, n_steps):
    asked = {"low": first / parts, "high": (first + n_steps) / parts, "step": 1 / parts}
    space = Space(parameters=[Parameter(name="x", search=Parameter().parse_search(asked))])
    stored = Space.model_validate_json(space.model_dump_json())
    expected = [(first + n) / parts for n in range(n_steps + 1)]
    assert [params["x"] for params in stored.grid()] == pytest.approx(expected)
    for params in space.grid():
        assert params in stored
        trial = frozen_trial(stored, Trial(params=params, metrics={"score": 1}))
        assert trial.params == pytest.approx(params)


def test_a_sweep_runs_every_step_of_a_third():
    params = {"classifier": "logistic", "C": {"low": 1 / 3, "high": 1, "step": 1 / 3}}
    config = config_for(studies=[{"method": "knn", "params": params}])
    trials = dasuite.sweep(config, workers=0, quiet=True).optuna("knn").trials
    assert [3 * trial.params["C"] for trial in trials] == pytest.approx([1, 2, 3])


def test_a_run_has_its_metrics_when_it_ends_under_asynchronous_logging(monkeypatch):
    monkeypatch.setenv("MLFLOW_ENABLE_ASYNC_LOGGING", "true")
    log_batch, end, had_metrics = SqlAlchemyStore.log_batch, MlflowClient.set_terminated, []

    def slowly(*args, **options):
        time.sleep(0.1)
        return log_batch(*args, **options)

    def look_and_end(client, run_id, *args):
        had_metrics.append("score" in client.get_run(run_id).data.metrics)
        end(client, run_id, *args)

    monkeypatch.setattr(SqlAlchemyStore, "log_batch", slowly)
    monkeypatch.setattr(MlflowClient, "set_terminated", look_and_end)
    dasuite.sweep(config_for(studies=ONE_TRIAL), workers=0, quiet=True)
    assert had_metrics == [True, True]


def test_files_on_s3_without_boto3_get_a_clear_message(monkeypatch):
    from dasuite.tracking.store import Store

    monkeypatch.setitem(sys.modules, "boto3", None)  # So nothing can be sent.
    Store(create=True).client.create_experiment("test", "s3://no-such-bucket/runs")
    with pytest.raises(OSError, match=r"module 'boto3'.*pip install boto3"):
        dasuite.sweep(config_for(studies=ONE_TRIAL), workers=0, quiet=True)


@pytest.mark.parametrize(
    ("groups", "files", "variables", "gibibytes"),
    [
        ("0::/", {"memory.max": 4 * GIB}, {}, 4),
        ("0::/job/task", {"job/memory.max": 7 * GIB, "job/task/memory.max": "max"}, {}, 7),
        ("5:cpu:/x\n4:memory:/docker/x", {"memory/memory.limit_in_bytes": 4 * GIB}, {}, 4),
        ("0::/", {}, {"SLURM_MEM_PER_NODE": "1024"}, 1),
        ("0::/", {}, {"SLURM_MEM_PER_CPU": "1024", "SLURM_CPUS_ON_NODE": "7"}, 7),
        ("0::/", {"memory.max": "max"}, {"SLURM_MEM_PER_NODE": "0"}, 60),
    ],
    ids=["container", "job", "version 1", "by node", "by CPU", "no limit"],
)
def test_the_worker_count_keeps_to_a_memory_limit(monkeypatch, groups, files, variables, gibibytes):
    for name, content in (files | {"own": groups}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", Path("own"))
    monkeypatch.setattr(memory, "_GROUPS", Path())
    monkeypatch.setattr(memory.os, "environ", variables)
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("", (), {"available": 60 * GIB}))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: type("", (), {"rss": GIB // 2}))
    with Workers() as workers:
        assert workers.count == {1: 1, 4: 2, 7: 4, 60: 40}[gibibytes]
