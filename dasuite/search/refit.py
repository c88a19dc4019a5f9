"""A stored study's data, loaded again for its model or for circular scores."""

from dasuite import format_1
from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.planning.plan import PlannedStudy, plan_sweep
from dasuite.records import Study
from dasuite.workers import Workers


def plan_again(study: Study, workers: Workers, reporter: Reporter) -> PlannedStudy:
    config = SweepConfig.load(study.config)
    [plan] = plan_sweep(config, workers, reporter)
    study = format_1.carried_over(study, plan, workers)
    if (study.data, study.revision) != (plan.study.data, plan.study.revision):
        tables = " or ".join(map(str, dict.fromkeys(config.tables)))
        raise InputError(
            f"The data of {tables}, or the method's code, have changed since the study "
            f"{study.name!r} ran, so a new fit would not be the one that was scored. Run the sweep "
            "again."
        )
    return plan
