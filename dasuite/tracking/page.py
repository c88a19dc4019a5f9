"""A study's name and description in MLflow. What a user has written there is kept."""

from collections.abc import Mapping
from contextlib import suppress

from mlflow.entities import RunTag

from dasuite.tracking import entries
from dasuite.tracking.entries import DESCRIPTION, GIVEN_NAME
from dasuite.tracking.store import DamagedRun, Store

# This file holds our part of the description, as we last wrote it.
DESCRIPTION_FILE = "description.md"
_MOST_CHARACTERS = 8000  # This is MLflow's limit on a tag.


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
    shown = run.data.tags.get(DESCRIPTION, "")
    # Our text goes above the user's, unless it can replace what we wrote before.
    above, found, below = shown.partition(previous) if previous else (shown, "", "")
    if not found:
        above, below = "", shown and f"\n\n{shown}"
    description = description[: max(0, _MOST_CHARACTERS - len(above + below))].rstrip()
    written = {**tags, DESCRIPTION: above + description + below, GIVEN_NAME: name}
    is_renamed = run.info.run_name != run.data.tags.get(GIVEN_NAME)
    run_tags = [RunTag(key, value) for key, value in written.items()]
    store.client.log_batch(run_id, entries.metrics(metrics), tags=run_tags)
    store.connection.write(run_id, {DESCRIPTION_FILE: description.encode()})
    store.client.update_run(run_id, "RUNNING", None if is_renamed else name)
    if status != "RUNNING":
        store.client.set_terminated(run_id, status)
