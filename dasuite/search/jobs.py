"""What a worker runs: trials, and the plots of a study."""

import time
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from dasuite.evaluation.embedding import embed, embedding_file
from dasuite.evaluation.predictions import GroundTruth, Predictions
from dasuite.memo import shared
from dasuite.plots.landscape import landscape_figure
from dasuite.plots.roc import roc_png
from dasuite.plots.theme import png
from dasuite.plots.tsne import tsne_figure
from dasuite.records import Outcome, Pick, Study, Trial
from dasuite.search.problem import Problem
from dasuite.workers import Shared

# These say more of the machine than of the point, so the next launch tries the point again.
_PASSING_FAULTS = (MemoryError, ImportError, OSError)


def run_trials(
    study: Study,
    problem: Problem,
    truth: Shared[GroundTruth],
    trials: Sequence[Trial],
    tsne: bool = True,
) -> list[Outcome]:
    with _fitting():
        return [_attempt(study, problem, truth.get(), trial, tsne).packed() for trial in trials]


def _attempt(
    study: Study, problem: Problem, truth: GroundTruth, trial: Trial, tsne: bool
) -> Outcome:
    started = time.perf_counter()
    try:
        metrics, files, curves = _run(study, problem, truth, trial, tsne)
    except Exception as error:
        failed = trial.model_copy(update={"error": f"{type(error).__name__}: {error}"[:2000]})
        files = {"error.txt": traceback.format_exc().encode()}
        seconds = time.perf_counter() - started
        return Outcome(failed, files, seconds, retry=isinstance(error, _PASSING_FAULTS))
    done = trial.model_copy(update={"metrics": metrics})
    return Outcome(done, files, time.perf_counter() - started, curves=curves)


def _run(
    study: Study, problem: Problem, truth: GroundTruth, trial: Trial, tsne: bool
) -> tuple[dict[str, float], dict[str, bytes], dict[str, list[float]]]:
    fitted = problem.fit(trial.point)
    metrics = fitted.predictions.metrics(truth) | fitted.gaps
    files = fitted.predictions.files(truth)
    title = study.marked(study.trial_name(trial.point))
    files["roc.png"] = roc_png(title, truth, fitted.predictions, metrics)
    # One t-SNE serves every k, so its title names only what shapes the features.
    shaping = {p.name for p in problem.recipe.parameters if p.shapes_features}
    title = study.marked(study.trial_name({k: v for k, v in trial.point.items() if k in shaping}))
    features = fitted.source_features, fitted.target_features
    if tsne:
        files["tsne.png"], files["tsne.csv"] = _tsne_files(*features, truth, study.seed, title)
    return metrics, files, {name: curve.tolist() for name, curve in fitted.curves.items()}


@shared
def _tsne_files(
    source: np.ndarray, target: np.ndarray, truth: GroundTruth, seed: int, title: str
) -> tuple[bytes, bytes]:
    embedding = embed(source, target, truth, seed)
    return png(tsne_figure(title, truth, embedding)), embedding_file(embedding, truth)


def study_plots(
    study: Study, truth: GroundTruth, trials: Sequence[Trial], pick: Pick, predictions: Predictions
) -> dict[str, bytes]:
    picked = [member.point for member in pick.members]
    table = pd.DataFrame([t.point | t.metrics | {"picked": t.point in picked} for t in trials])
    title = study.marked(f"{study.name}, picked by {pick.rule}")
    return {
        "landscape.png": png(landscape_figure(title, table, study.shown)),
        "roc.png": roc_png(study.pick_title(pick), truth, predictions, pick.metrics),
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
