"""Keeping studies' pages true after a crash, or after a trial is deleted."""

import time
from contextlib import suppress

from dasuite import format_1
from dasuite.errors import InputError
from dasuite.records import OPTIMISTIC
from dasuite.results.study import StudyResult
from dasuite.results.summary import plotting_job, write_summary
from dasuite.results.sweep import SweepResult
from dasuite.tracking.entries import KIND, RECOMMENDED
from dasuite.tracking.launch import exclusive
from dasuite.tracking.store import Store

_SECONDS_BETWEEN_LOOKS = 3


def refresh_pages(sweep: SweepResult) -> None:
    stale = list(filter(_is_stale, sweep.results))
    if (stale or _wrong_marks(sweep)) and not sweep.store.connection.read_only:
        # A running sweep holds the lock, and looks after its own pages.
        with suppress(InputError), exclusive(sweep.store, sweep.name):
            for result in stale:
                write_summary(result, plotting_job(result)())
            for run_id, mark in _wrong_marks(sweep).items():
                sweep.store.client.set_tag(run_id, RECOMMENDED, mark)


def follow_deletions(store: Store) -> None:
    """Run beside the UI, where trials are deleted and restored, for as long as the process does."""
    deleted_before: dict[str, set[str]] = {}
    while True:
        with suppress(InputError, OSError):
            for sweep in store.sweeps():
                runs = store.runs(sweep.experiment_id, KIND, "trial", deleted=True)
                deleted = {run.info.run_id for run in runs}
                if deleted_before.get(sweep.name) != deleted:
                    deleted_before[sweep.name] = deleted
                    refresh_pages(SweepResult(store, sweep.name))
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _wrong_marks(sweep: SweepResult) -> dict[str, str]:
    """The tag that marks a recommended study, for each run on which it is not yet right."""
    if sweep.select:  # The pages show the sweep's own rule.
        return {}
    marked = {found.result.run_id for found in sweep.recommended if not sweep.unfinished}
    runs = (*(result.run for result in sweep.results), *sweep.earlier)
    shown = {run.info.run_id: run.data.tags.get(RECOMMENDED, "") for run in runs}
    marks = {run_id: "yes" * (run_id in marked) for run_id in shown}
    return {run_id: mark for run_id, mark in marks.items() if mark != shown[run_id]}


def _is_stale(result: StudyResult) -> bool:
    """A page that an older format wrote is left as it is, for as long as it is true."""
    is_true = format_1.wrote(result.run) and not (result.unfinished or OPTIMISTIC in result.caveats)
    return not (is_true or result.is_summarised())
