"""Starting a sweep in the store: its experiment, a run for each study, and tidying up."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow.entities import Run

from dasuite.digests import fingerprint
from dasuite.naming import run_name
from dasuite.records import FORMAT, Study
from dasuite.tracking import entries, links
from dasuite.tracking.entries import FORMAT_TAG, GIVEN_NAME, KEY, KIND, LAUNCH, SWEEP_FILE
from dasuite.tracking.lease import leased, locked
from dasuite.tracking.store import Store, readable


@contextmanager
def exclusive(store: Store, name: str) -> Iterator[str]:
    """Be this sweep's only writer, and leave nothing running. Yield its experiment's id."""
    with locked(store.connection, name):
        experiment_id = _experiment_for(store, name)
        with leased(store.connection, experiment_id):
            _end_running(store, experiment_id)
            try:
                yield experiment_id
            finally:
                with suppress(OSError):  # If the store has failed, the next command does this.
                    if store.connection.answers():
                        _end_running(store, experiment_id)


def study_runs_by_key(store: Store, experiment_id: str) -> dict[str, Run]:
    # A repeated request may have left a duplicate run. The one that a launch has used wins.
    runs = sorted(store.runs(experiment_id, KIND, "study"), key=lambda r: LAUNCH in r.data.tags)
    return {run.data.tags[KEY]: run for run in runs}


def launch_studies(
    store: Store,
    experiment_id: str,
    studies: Sequence[Study],
    known: Mapping[str, Run],
    sweep_file: Path | None,
) -> list[Run]:
    """Give each study its `known` run or a new one, and make these the sweep's current studies."""
    client, launch, runs = store.client, time.time_ns(), []
    for killed in list(store.connection.search(experiment_id, "attributes.status = 'KILLED'")):
        if killed.data.tags.get(KIND) == "trial":  # The machine was at fault, so it will run again.
            client.delete_run(killed.info.run_id)
    client.set_experiment_tag(experiment_id, FORMAT_TAG, FORMAT)
    # MLflow lists the newest run first, so the first study is made last.
    for position, study in reversed(list(enumerate(studies))):
        run = known.get(study.key) or _new_study_run(store, experiment_id, study)
        run_id = run.info.run_id
        client.set_tag(run_id, KEY, study.key)
        store.connection.write(run_id, {"study.json": study.model_dump_json(indent=1).encode()})
        client.set_tag(run_id, LAUNCH, f"{launch} {position}")
        shown = [key for name, key in entries.param_keys(study).items() if name in study.shown]
        client.set_experiment_tag(experiment_id, *links.trials_view(run_id, shown))
        runs.append(run)
    client.set_experiment_tag(experiment_id, *links.overview(launch, studies))
    if sweep_file:
        client.set_experiment_tag(experiment_id, SWEEP_FILE, sweep_file)
    client.set_experiment_tag(experiment_id, LAUNCH, launch)
    return runs[::-1]


def _experiment_for(store: Store, name: str) -> str:
    client = store.client
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "active":
        return readable(found).experiment_id
    if found:
        # A deleted experiment keeps its name, and only an active one can be renamed.
        client.restore_experiment(found.experiment_id)
        client.rename_experiment(found.experiment_id, f"{name} (deleted {entries.now()})")
        client.delete_experiment(found.experiment_id)
    root = store.location.artifacts
    folder = root and f"{root}/{fingerprint(name, time.time_ns())[:12]}"
    tags = {"mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(name, folder, tags)


def _new_study_run(store: Store, experiment_id: str, study: Study) -> Run:
    tags = {KIND: "study", KEY: study.key, GIVEN_NAME: run_name(study)}
    run = store.client.create_run(experiment_id, None, tags, run_name(study))
    store.client.log_batch(store.connection.remember(run), params=entries.params(study, {}))
    return run


def _end_running(store: Store, experiment_id: str) -> None:
    """Mark running runs as killed, and delete half-recorded trials so that they run again."""
    for run in list(store.connection.search(experiment_id, "attributes.status = 'RUNNING'")):
        if KIND in run.data.tags:
            store.client.set_terminated(run.info.run_id, "KILLED")
        if run.data.tags.get(KIND) == "trial":
            store.client.delete_run(run.info.run_id)
