"""The store under Ctrl-C, behind a failing server, read-only, and with files missing."""

import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import requests
import sqlalchemy
import yaml
from helpers import command, config_for
from mlflow.entities import Metric, Param
from services import Proxy, free_port, light_server

import dasuite
from dasuite.tracking import calls
from dasuite.tracking.connection import Connection
from dasuite.tracking.server import Server


@pytest.fixture(scope="module")
def server_port():
    with light_server() as port:
        yield port


@pytest.fixture
def proxy(server_port, monkeypatch):
    with Proxy(server_port) as proxy:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", proxy.uri)
        yield proxy


def new_run(connection):
    return connection.remember(connection.client.create_run("0"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_end_of_a_call_to_sqlite(number):
    connection = Connection(create=True)
    run = new_run(connection)

    def interrupt(_connection, _cursor, statement, *_):
        if statement.startswith("UPDATE runs"):
            signal.raise_signal(number)

    before = signal.signal(number, signal.default_int_handler)
    sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            connection.client.set_terminated(run)
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "after_cursor_execute", interrupt)
        assert signal.signal(number, before) is signal.default_int_handler
    with closing(sqlite3.connect("mlruns/mlflow.db", timeout=0)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert db.execute("SELECT status FROM runs").fetchall() == [("FINISHED",)]


def test_only_our_own_database_commits_without_waiting_for_the_disk():
    def synchronous(uri):
        with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as db:
            return db.exec_driver_sql("PRAGMA synchronous").scalar()

    normal, full = 1, 2
    assert synchronous(Connection(create=True).location.uri) == normal
    assert synchronous("sqlite:///other.db") == full


@pytest.mark.parametrize("fault", ["drop", "mute", "cut", "database"])
def test_every_request_outlasts_a_fault_and_is_carried_out_once(proxy, fault, monkeypatch):
    monkeypatch.setattr(calls, "_LONGEST_PAUSE", 0)
    connection, seen = Connection(create=True), Counter()
    client = connection.client

    def fail_at_first(request):  # Twice, since MLflow repeats some requests once by itself.
        seen[request[:2]] += 1
        return fault if seen[request[:2]] <= 2 else None

    proxy.fault = fail_at_first
    experiment = client.create_experiment(fault)
    assert client.get_experiment_by_name(fault).experiment_id == experiment
    run = connection.remember(client.create_run(experiment, tags={"old": "1"}))
    client.log_batch(run, [Metric("uar", 0.5, 1, 0)], [Param("k", "3")])
    files = {"a.bin": os.urandom(200_000), "b c.txt": b"text"}
    connection.write(run, files)
    client.delete_tag(run, "old")
    client.set_terminated(run)
    for name, content in files.items():
        seen.clear()
        assert connection.read(run, name) == content
    seen.clear()
    assert connection.sizes(run) == {"a.bin": 200_000, "b c.txt": 4}
    [found] = connection.search(experiment, "attributes.status = 'FINISHED'")
    assert (found.data.params, "old" in found.data.tags) == ({"k": "3"}, False)
    assert [metric.value for metric in client.get_metric_history(run, "uar")] == [0.5]
    client.delete_run(run)
    client.delete_experiment(experiment)
    client.restore_experiment(experiment)
    client.rename_experiment(experiment, f"{fault} renamed")
    assert client.get_experiment(experiment).name == f"{fault} renamed"


def test_a_refusal_is_not_waited_out(proxy):
    client, sent = Connection(create=True).client, []
    proxy.fault = sent.append
    with pytest.raises(OSError, match="RESOURCE_ALREADY_EXISTS"):
        client.create_experiment("Default")
    assert len(sent) == 1


def test_the_wait_for_a_server_has_an_end(proxy, monkeypatch):
    monkeypatch.setattr(calls, "_SECONDS_TO_WAIT", 0.2)
    connection = Connection(create=True)
    proxy.fault = lambda _: "drop"
    with pytest.raises(OSError, match="the same command goes on"):
        new_run(connection)


def test_ctrl_c_ends_the_wait_for_a_server_and_clean_up_does_not_wait_again(proxy):
    connection, sent = Connection(create=True), []

    def interrupt_the_third(request):
        sent.append(request)
        if len(sent) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "database"

    proxy.fault = interrupt_the_third
    with pytest.raises(KeyboardInterrupt):
        try:
            new_run(connection)
        finally:
            with pytest.raises(OSError, match="no database"):
                new_run(connection)
    assert len(sent) < 12


@pytest.mark.parametrize("where", ["local", "server"])
def test_an_absent_artifact_is_told_from_an_empty_one(where, request):
    if where == "server":
        request.getfixturevalue("proxy")
    connection = Connection(create=True)
    run = new_run(connection)
    assert connection.sizes(run) == {}
    with pytest.raises(FileNotFoundError, match=f"{run}.*absent.csv"):
        connection.read(run, "absent.csv")
    connection.write(run, {"empty.csv": b"", "full.csv": b"1,2", "plots/a.png": b"png"})
    connection = Connection(create=False)
    assert connection.sizes(run) == {"empty.csv": 0, "full.csv": 3}
    assert (connection.read(run, "empty.csv"), connection.read(run, "plots/a.png")) == (b"", b"png")
    for name in ("absent.csv", "plots/absent.png"):
        with pytest.raises(FileNotFoundError):
            connection.read(run, name)


def test_a_damaged_cache_of_the_empty_store_is_built_again(monkeypatch, tmp_path):
    monkeypatch.setenv("DASUITE_CACHE", str(tmp_path / "cache"))
    Connection(create=True)
    [cached] = (tmp_path / "cache").iterdir()
    whole = cached.read_bytes()
    for number, damaged in enumerate([b"", whole[:-100], whole[:999] + bytes(50) + whole[1049:]]):
        cached.write_bytes(damaged)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/{number}.db")
        assert new_run(Connection(create=True))
        assert cached.read_bytes() != damaged


def test_the_ui_runs_no_python_file_of_the_current_folder():
    connection = Connection(create=True)
    run = new_run(connection)
    connection.write(run, {"a.txt": b"text"})
    for name in (*sys.stdlib_module_names, "uvicorn", "mlflow", "fastapi"):
        Path(f"{name}.py").write_text(f"open({str(Path.cwd() / 'ran')!r}, 'w').close()\n")
    with Server(connection.location, free_port()) as server:
        server.wait_until_ready()
        url = f"http://127.0.0.1:{server.port}/get-artifact?path=a.txt&run_uuid={run}"
        assert requests.get(url).content == b"text"
    assert not Path("ran").exists()


def test_a_copied_read_only_store_is_read_with_its_journal(monkeypatch):
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*mount, "mount --bind . ."]).returncode:
        pytest.skip("this machine lets no process mount a folder")
    Path("s.yaml").write_text(yaml.safe_dump(config_for()))
    # The runs stay in the journal, as they do in a sweep that is running or was killed.
    monkeypatch.setattr("dasuite.tracking.database.empty_log", lambda database: None)
    dasuite.sweep("s.yaml", workers=0, quiet=True).trials.to_csv("trials.csv")
    assert Path("mlruns/mlflow.db-wal").stat().st_size
    shutil.copytree("mlruns", "open/mlruns")
    shutil.copytree("mlruns", "journal/mlruns", ignore=shutil.ignore_patterns("*-shm"))
    shutil.copytree("mlruns", "closed/mlruns")
    with closing(sqlite3.connect("closed/mlruns/mlflow.db")) as db:
        db.execute("PRAGMA wal_checkpoint")
    shutil.rmtree("mlruns")
    for table in ("source.csv", "target.csv"):
        shutil.copy(table, "journal")
    script = """
import os, dasuite
for copy in ("open", "journal", "closed"):
    os.chdir(copy)
    dasuite.show("test").trials.to_csv(f"../{copy}.csv")
    os.chdir("..")
os.chdir("journal")
dasuite.export("test", "../best.yaml", model="../model", quiet=True)
dasuite.report("test", "../report", quiet=True)
"""
    steps = [f"mount --bind -o ro {copy} {copy}" for copy in ("open", "journal", "closed")]
    steps += [shlex.join([sys.executable, "-c", script]), "cd open"]
    steps += [shlex.join(command("sweep", "../s.yaml"))]
    done = subprocess.run([*mount, " && ".join(steps)], capture_output=True, text=True)
    assert "is read-only, so no sweep can be recorded" in done.stderr
    for copy in ("open", "journal", "closed"):
        assert Path(f"{copy}.csv").read_text() == Path("trials.csv").read_text()
    assert Path("model/MLmodel").exists()
    assert list(Path("report").glob("*.html"))


def test_an_exported_model_holds_nothing_of_the_users_uv_project():
    private = ["uv.lock", "pyproject.toml", ".python-version"]
    for name in private:
        Path(name).write_text("# private\n")
    dasuite.sweep(config_for(), workers=0, quiet=True)
    dasuite.export("test", model="model", quiet=True)
    assert [file for file in Path("model").rglob("*") if file.name in private] == []
    assert "optuna==" in Path("model/requirements.txt").read_text()
