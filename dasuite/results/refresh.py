"""Keeping the pages of a sweep and its studies true after a crash, or after a trial is deleted."""

import time
from contextlib import suppress

from dasuite import format_1
from dasuite.errors import InputError
from dasuite.records import OPTIMISTIC
from dasuite.results.description import describe_sweep
from dasuite.results.study import StudyResult
from dasuite.results.summary import plotting_job, write_summary
from dasuite.results.sweep import SweepResult
from dasuite.tracking import links
from dasuite.tracking.entries import KIND, LAUNCH, RECOMMENDED, SUPERSEDED
from dasuite.tracking.launch import exclusive
from dasuite.tracking.page import is_described, mark_study, update_sweep_page
from dasuite.tracking.store import DamagedRun, Store

_SECONDS_BETWEEN_LOOKS = 3


def refresh_pages(sweep: SweepResult) -> None:
    stale, marks = list(filter(_is_stale, sweep.results)), _wrong_marks(sweep)
    # The pages show the sweep's own rule.
    is_outdated = not (sweep.select or is_described(sweep.experiment, describe_sweep(sweep)))
    if (stale or marks or is_outdated) and not sweep.store.connection.read_only:
        # A running sweep holds the lock, and looks after its own pages.
        with suppress(InputError), exclusive(sweep.store, sweep.name):
            for result in stale:
                write_summary(result, plotting_job(result)())
            for run_id, tag, holds in marks:
                with suppress(DamagedRun):
                    format_1.mark_what_it_wrote(sweep.store, run_id)
                mark_study(sweep.store, run_id, tag, holds)
            if is_outdated:
                _write_overview(sweep)


def follow_deletions(store: Store) -> None:
    """Run beside the UI, where trials are deleted and restored, for as long as the process does."""
    deleted_before: dict[str, set[str]] = {}
    while True:
        with suppress(InputError, OSError):
            for sweep in store.sweeps():
                deleted = {
                    run.info.run_id
                    for kind in ("study", "trial")
                    for run in store.runs(sweep.experiment_id, KIND, kind, deleted=True)
                }
                if deleted_before.get(sweep.name) != deleted:
                    deleted_before[sweep.name] = deleted
                    refresh_pages(SweepResult(store, sweep.name))
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _wrong_marks(sweep: SweepResult) -> list[tuple[str, str, bool]]:
    """Each run whose tag for a recommended or a superseded study is wrong, and whether it holds."""
    if sweep.select:
        return []
    marked = {
        RECOMMENDED: {found.result.run_id for found in sweep.recommended if not sweep.unfinished},
        SUPERSEDED: {run.info.run_id for run in sweep.earlier},
    }
    return [
        (run.info.run_id, tag, holds)
        for run in (*(result.run for result in sweep.results), *sweep.earlier)
        for tag, run_ids in marked.items()
        if (holds := run.info.run_id in run_ids) != bool(run.data.tags.get(tag))
    ]


def _write_overview(sweep: SweepResult) -> None:
    """The view is written too, since an earlier version may have launched the sweep."""
    view = links.overview(int(sweep.experiment.tags[LAUNCH]), [r.study for r in sweep.results])
    sweep.store.client.set_experiment_tag(sweep.experiment_id, *view)
    update_sweep_page(sweep.store, sweep.experiment_id, describe_sweep(sweep))


def _is_stale(result: StudyResult) -> bool:
    """A page that an older format wrote is left as it is, for as long as it is true."""
    is_true = format_1.wrote(result.run) and not (result.unfinished or OPTIMISTIC in result.caveats)
    return not (is_true or result.is_summarised())
