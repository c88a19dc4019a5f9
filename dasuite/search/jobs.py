"""What a worker runs: trials, and the plots of a study."""

import time
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from dasuite.evaluation.predictions import Predictions, Roster
from dasuite.memo import freeze
from dasuite.plots.landscape import landscape_figure
from dasuite.plots.roc import roc_png
from dasuite.plots.theme import png
from dasuite.plots.tsne import tsne_png
from dasuite.records import Outcome, Pick, Study, Trial
from dasuite.search.problem import Problem

# These say more of the machine than of the point, so the next launch tries the point again.
_PASSING_FAULTS = (MemoryError, ImportError, OSError)


def run_trials(
    study: Study, problem: Problem, roster: Roster, trials: Sequence[Trial]
) -> list[Outcome]:
    with _fitting():
        return [_attempt(study, problem, roster, trial) for trial in trials]


def _attempt(study: Study, problem: Problem, roster: Roster, trial: Trial) -> Outcome:
    started = time.perf_counter()
    try:
        metrics, files = _run(study, problem, roster, trial)
    except Exception as error:
        failed = trial.model_copy(update={"error": f"{type(error).__name__}: {error}"[:2000]})
        files = {"error.txt": traceback.format_exc().encode()}
        seconds = time.perf_counter() - started
        return Outcome(failed, files, seconds, retry=isinstance(error, _PASSING_FAULTS))
    done = trial.model_copy(update={"metrics": metrics})
    return Outcome(done, files, time.perf_counter() - started)


def _run(
    study: Study, problem: Problem, roster: Roster, trial: Trial
) -> tuple[dict[str, float], dict[str, bytes]]:
    fitted = problem.fit(trial.point)
    metrics = fitted.predictions.metrics(roster) | fitted.gaps
    shaping = {p.name for p in problem.recipe.parameters if p.shapes_features}
    files = fitted.predictions.files(roster)
    title = study.marked(study.trial_name(trial.point))
    files["roc.png"] = roc_png(title, roster, fitted.predictions, metrics)
    files["tsne.png"] = tsne_png(
        fitted.source_features,
        fitted.target_features,
        freeze(roster.source.codes),
        freeze(roster.target.codes),
        study.seed,
        study.marked(study.trial_name({k: v for k, v in trial.point.items() if k in shaping})),
        (roster.source.name, roster.target.name),
        roster.classes,
    )
    return metrics, files


def study_plots(
    study: Study,
    roster: Roster,
    trials: Sequence[Trial],
    searched: Sequence[str],
    pick: Pick,
    predictions: Predictions,
) -> dict[str, bytes]:
    picked = [member.point for member in pick.members]
    heading = study.marked(f"{study.name}, picked by {pick.rule}")
    chosen = study.marked(f"{study.method} {study.view} {study.describe_pick(pick)} ({pick.rule})")
    return {
        "landscape.png": png(landscape_figure(heading, trials, searched, picked)),
        "roc.png": roc_png(chosen, roster, predictions, pick.metrics),
    }


def circular_scores(problem: Problem, trials: Sequence[Trial]) -> list[float]:
    with _fitting():
        return [problem.circular(trial.point) for trial in trials]


@contextmanager
def _fitting() -> Iterator[None]:
    # The tables were checked as they were read, and a check of each array in each trial adds up.
    with config_context(assume_finite=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
