"""The names and descriptions of studies and sweeps. What a user has written there is kept."""

from collections.abc import Mapping
from contextlib import suppress

from mlflow.entities import Experiment, RunTag

from dasuite.tracking import entries
from dasuite.tracking.entries import DESCRIPTION, GIVEN_NAME, SUPERSEDED
from dasuite.tracking.store import DamagedRun, Run, Store

# These hold our part of a description, as we last wrote it. The UI hides tags of this prefix.
DESCRIPTION_FILE, _DESCRIPTION_TAG = "description.md", "mlflow.dasuite.description"
_LONGEST_RUN_TAG, _LONGEST_EXPERIMENT_TAG, _LONGEST_NAME = 8000, 5000, 250


def update_page(
    store: Store,
    run_id: str,
    *,
    name: str,
    description: str,
    tags: Mapping[str, str],
    metrics: Mapping[str, float],
    status: str,
) -> None:
    run, previous = store.client.get_run(run_id), ""
    with suppress(DamagedRun):
        previous = store.read(run_id, DESCRIPTION_FILE).decode()
    whole, description = _merged(run.data.tags, previous, description, _LONGEST_RUN_TAG)
    written = {**tags, DESCRIPTION: whole, GIVEN_NAME: name}
    run_tags = [RunTag(key, value) for key, value in written.items()]
    store.client.log_batch(run_id, entries.metrics(metrics), tags=run_tags)
    store.connection.write(run_id, {DESCRIPTION_FILE: description.encode()})
    store.client.update_run(run_id, "RUNNING", None if _is_renamed(run) else name)
    if status != "RUNNING":
        store.client.set_terminated(run_id, status)


def mark_study(store: Store, run_id: str, tag: str, holds: bool) -> None:
    """Set a tag to "yes", or remove it. A superseded study says so in its name too."""
    if tag == SUPERSEDED and not _is_renamed(run := store.client.get_run(run_id)):
        prefix = f"{SUPERSEDED}: "
        name = (prefix * holds + run.data.tags[GIVEN_NAME].removeprefix(prefix))[:_LONGEST_NAME]
        # Renaming by this tag leaves the run's status and its end time alone.
        names = [RunTag(GIVEN_NAME, name), RunTag("mlflow.runName", name)]
        store.client.log_batch(run_id, tags=names)
    if holds:
        store.client.set_tag(run_id, tag, "yes")
    else:
        store.client.delete_tag(run_id, tag)


def is_described(sweep: Experiment, description: str) -> bool:
    previous = sweep.tags.get(_DESCRIPTION_TAG)
    return previous in (description, _merged(sweep.tags, previous or "", description)[1])


def update_sweep_page(store: Store, experiment_id: str, description: str) -> None:
    tags = store.client.get_experiment(experiment_id).tags
    texts = _merged(tags, tags.get(_DESCRIPTION_TAG, ""), description)
    for tag, text in zip((DESCRIPTION, _DESCRIPTION_TAG), texts, strict=True):
        store.client.set_experiment_tag(experiment_id, tag, text)


def _is_renamed(run: Run) -> bool:
    return run.info.run_name != run.data.tags.get(GIVEN_NAME)


def _merged(
    tags: Mapping[str, str], previous: str, new: str, limit: int = _LONGEST_EXPERIMENT_TAG
) -> tuple[str, str]:
    """Return the whole description, and as much of `new` as fits into it."""
    shown = tags.get(DESCRIPTION, "")
    # Our text goes above the user's, unless it can replace what we wrote before.
    above, found, below = shown.partition(previous) if previous else (shown, "", "")
    if not found:
        above, below = "", shown and f"\n\n{shown}"
    new = new[: max(0, limit - len(above + below))].rstrip()
    return (above + new + below if new or found else shown), new
