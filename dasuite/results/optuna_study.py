"""Recorded trials as Optuna's."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import optuna
from optuna.trial import FrozenTrial, TrialState

from dasuite.records import Trial
from dasuite.space import Space, inside

if TYPE_CHECKING:
    from dasuite.results.study import StudyResult


def frozen_trial(space: Space, trial: Trial) -> FrozenTrial:
    distributions = {name: d for name, d in space.searched.items() if name in trial.params}
    return optuna.trial.create_trial(
        state=TrialState.FAIL if trial.error else TrialState.COMPLETE,
        value=trial.metrics.get("score"),
        params={name: inside(d, trial.params[name]) for name, d in distributions.items()},
        distributions=dict(distributions),
        user_attrs={**trial.metrics, "run_id": trial.run_id},
    )


def optuna_study(
    result: "StudyResult", storage: optuna.storages.BaseStorage | None = None
) -> optuna.Study:
    """The study's trials, with all their metrics as user attributes."""
    with quiet_optuna():
        study = optuna.create_study(storage=storage, study_name=result.title, direction="maximize")
    study.add_trials(frozen_trial(result.study.space, trial) for trial in result.trials)
    study.set_user_attr("objective", "source/uar")
    return study


@contextmanager
def quiet_optuna() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(level)
