"""Running a sweep. The driver alone asks Optuna and writes to MLflow, and workers only compute."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.planning.plan import PlannedStudy
from dasuite.results.description import describe_running_sweep
from dasuite.results.study import StudyResult
from dasuite.results.summary import plotting_job, write_page, write_summary
from dasuite.search.circular import with_circular_scores
from dasuite.search.resume import free_name, open_studies
from dasuite.search.runner import StudyRunner, TrialJob
from dasuite.text import counted
from dasuite.tracking.launch import exclusive
from dasuite.tracking.links import how_to_open
from dasuite.tracking.page import update_sweep_page
from dasuite.tracking.store import Store
from dasuite.workers import WorkerDied, Workers

_SECONDS_BETWEEN_PAGES = 5


def run_sweep(
    config: SweepConfig,
    plans: Sequence[PlannedStudy],
    store: Store,
    workers: Workers,
    reporter: Reporter,
) -> str:
    """Return the sweep's name in the store."""
    if (name := free_name(config, plans, store)) != config.name:
        reporter.say(f"Another file's sweep is called {config.name!r}, so this one is {name!r}.")
    with exclusive(store, name) as experiment_id:
        stored = open_studies(config, plans, store, experiment_id, workers)
        runners = [
            StudyRunner(
                plan, with_circular_scores(result, plan, result.study.rule, workers), workers
            )
            for plan, result in zip(plans, stored, strict=True)
            if result.unfinished or not result.is_summarised()
        ]
        n_missing = sum(runner.n_missing for runner in runners)
        n_kept = sum(len(result.trials) for result in stored)
        before = f"; {n_kept:,} already recorded" if n_kept else ""
        crew = counted(workers.count, "worker")
        reporter.say(f"{counted(n_missing, 'trial')} to run on {crew}{before}.")
        if n_missing:
            update_sweep_page(store, experiment_id, describe_running_sweep(experiment_id))
            reporter.say(f"To follow them, {how_to_open(store.location, experiment_id)}")
        try:
            _write_progress(runners, "RUNNING")
            with reporter.progress("Trials", n_missing) as advance:
                _run(runners, workers, advance)
        except KeyboardInterrupt:
            with suppress(OSError):
                _write_progress(runners if store.connection.answers() else [], "KILLED")
            raise
    for runner in runners:
        for error, count in sorted(Counter(runner.errors).items()):
            reporter.say(f"{runner.result.study.name}: {counted(count, 'trial')} failed. {error}")
    return name


def _run(runners: list[StudyRunner], workers: Workers, advance: Callable[[int], None]) -> None:
    """A job's tag is a `TrialJob`, or the `StudyResult` whose plots it draws."""

    def keep_busy() -> None:
        for runner in runners:
            while runner.n_missing and workers.has_room and runner.submit_next():
                pass

    def summarise(runner: StudyRunner) -> None:
        result = runner.result
        workers.submit(result, plotting_job(result), first=True)

    for runner in runners:
        if not runner.n_missing:
            summarise(runner)
    keep_busy()
    pages_written, moved_on = time.monotonic(), set()
    for job, answer in workers.results():
        match job, answer:
            case TrialJob(runner), _:
                results = runner.receive(job, answer)
                keep_busy()  # Before we record, which takes longer than a small trial.
                for result in results:
                    runner.record(result)
                    advance(1)
                if not runner.n_missing:
                    summarise(runner)
                moved_on.add(runner)
                if time.monotonic() - pages_written > _SECONDS_BETWEEN_PAGES:
                    _write_progress(moved_on, "RUNNING")
                    pages_written, moved_on = time.monotonic(), set()
            case _, WorkerDied():
                raise answer
            case StudyResult(), plots:
                write_summary(job, plots)
                keep_busy()


def _write_progress(runners: Iterable[StudyRunner], status: str) -> None:
    for runner in runners:
        if runner.n_missing:
            write_page(runner.result, status)
