"""A Dask cluster and a team's server, each as real processes."""

import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml
from helpers import cli, command, config_for, runs, write_recordings
from mlflow import MlflowClient
from services import POSTGRES, dask_cluster, free_port, team_server, until

import dasuite

GRID = [{"method": "sa", "params": {"dim": {"low": 1, "high": 6}, "k": {"low": 1, "high": 8}}}]


def started(*words):
    return subprocess.Popen(command(*words), stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def scores(result):
    return result.trials.drop(columns="run_id")


def test_a_cluster_extracts_and_sweeps_and_outlives_a_worker(monkeypatch):
    import distributed

    lab, court = write_recordings("lab", 16), write_recordings("court", 16, offset=20)
    studies = [GRID[0] | {"view": ["audio", "pose"]}]
    config = {"source": str(lab), "target": str(court), "studies": studies}
    Path("s.yaml").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("DASUITE_CACHE", str(Path("cache").resolve()))
    with dask_cluster(2) as (address, scheduler, workers), distributed.Client(address) as client:
        client.wait_for_workers(2)
        client.publish_dataset(b"left by a killed driver", name="dasuite/killed/0")
        driver = started("sweep", "s.yaml", "--scheduler", address)
        until(lambda: list(Path().glob("mlruns/artifacts/*/*/artifacts/roc.png")) or driver.poll())
        drivers = {name.split("/")[1] for name in client.list_datasets()}
        assert len(drivers) == 1
        assert "killed" not in drivers
        workers[0].stop()
        said = driver.communicate(timeout=200)[1].decode()
        assert driver.returncode == 0, said
        assert "96 trials to run on 2 workers" in said
        assert not client.list_datasets()
        folder = Path(workers[1].options["cwd"])
        assert not list(folder.rglob("mlruns"))
        surviving = client.run(lambda dask_worker: dask_worker.local_directory).values()
        assert [list(Path(local, "dasuite").glob("*")) for local in surviving] == [[]]

        driver = started("sweep", "s.yaml", "--scheduler", f"127.0.0.1:{free_port()}")
        monkeypatch.setenv("DASUITE_CACHE", str(Path("other").resolve()))
        here = dasuite.sweep(config | {"name": "here"}, quiet=True)
        pd.testing.assert_frame_equal(scores(dasuite.show("s")), scores(here), check_exact=True)
        assert b"Error: No Dask scheduler answers" in driver.communicate(timeout=60)[1]

        workers[1].stop()
        Path("t.yaml").write_text(yaml.safe_dump(config))
        driver = started("sweep", "t.yaml", "--scheduler", address)
        until(client.list_datasets)
        scheduler.stop()
        said = driver.communicate(timeout=120)[1].decode()
        assert driver.returncode == 2, said
        assert "Waiting for workers" in said
        assert "was lost" in said


@pytest.mark.skipif(not POSTGRES, reason="Debian's PostgreSQL is not installed")
def test_a_server_on_postgresql_serves_every_command_through_its_restarts(monkeypatch):
    config = config_for(studies=GRID)
    Path("s.yaml").write_text(yaml.safe_dump(config))
    with team_server() as (uri, server, database):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        client, driver = MlflowClient(uri), started("sweep", "s.yaml")

        def recorded():
            assert driver.poll() is None, driver.communicate()
            found = client.get_experiment_by_name("test")
            return len(client.search_runs([found.experiment_id])) if found else 0

        for service, count in ((server, 4), (database, 12)):
            until(lambda count=count: recorded() > count)
            service.stop()
            time.sleep(1)
            service.start()
        said = driver.communicate(timeout=300)[1].decode()
        assert driver.returncode == 0, said
        result = dasuite.show("test")
        assert [run.info.status for run in runs(result, "trial")] == ["FINISHED"] * 48
        assert result.link.startswith(uri)

        wider = config | {
            "studies": [{"method": "sa", "params": GRID[0]["params"] | {"dim": [6, 7]}}]
        }
        client.set_experiment_tag(result.experiment_id, "dasuite.driver", f"{time.time()} me@node7")
        with pytest.raises(dasuite.InputError, match="already running, as me@node7"):
            dasuite.sweep(wider, quiet=True)
        client.set_experiment_tag(result.experiment_id, "dasuite.driver", "1 me@node7")
        result = dasuite.sweep(wider, quiet=True)
        assert len(runs(result, "trial")) == 56
        dasuite.export("test", "best.yaml", model="model", quiet=True)
        answers = dasuite.predict("model", "target.csv", quiet=True)["prediction"]
        accuracy = (answers == pd.read_csv("target.csv")["label"]).mean()
        assert accuracy == pytest.approx(result.studies["target/accuracy"][0])
        assert uri in dasuite.report("test", "report", quiet=True).read_text()
    assert not Path("mlruns").exists()

    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.replace("//", "//me:secret@"))
    done = cli("show")
    assert (done.returncode, "secret" in done.stderr) == (2, False)
    assert f"No server answers at {uri}" in done.stderr
