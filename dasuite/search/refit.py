"""The two things that need a stored study's data again: its model, and circular scores."""

from collections.abc import Sequence

from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.search.driver import circular_jobs
from dasuite.search.ledger import Ledger
from dasuite.search.plan import Plan, plan_sweep
from dasuite.workers import Workers


def plan_again(ledger: Ledger, workers: Workers, reporter: Reporter) -> Plan:
    [plan] = plan_sweep(ledger.config, workers, reporter)
    if plan.study.inputs != ledger.study.inputs:
        tables = " or ".join(map(str, dict.fromkeys(ledger.config.tables)))
        raise InputError(
            f"The data of {tables}, or a registered estimator, have changed since the study "
            f"{ledger.study.name!r} ran, so a new fit would not be the one that was scored. Run "
            "the sweep again."
        )
    return plan


def add_circular_scores(ledgers: Sequence[Ledger], reporter: Reporter) -> None:
    """They are stored with the trials, so this is done once."""
    with Workers() as workers:
        jobs = [
            job
            for ledger in ledgers
            for job in circular_jobs(ledger, plan_again(ledger, workers, reporter).problem)
        ]
        for job in jobs:
            workers.submit(*job)
        with reporter.progress("Adapting back", len(jobs)) as advance:
            for receive, scores in workers.results():
                receive(scores)
                advance(1)
    for ledger in ledgers:
        ledger.store.summarise_trials(ledger.study, ledger.ordered)
