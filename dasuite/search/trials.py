"""What a worker runs: trials, scored and drawn."""

import time
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from dasuite.cache import cached, derive_key
from dasuite.domain import Domain
from dasuite.evaluation.embedding import embed, embedding_file
from dasuite.evaluation.gap import UNEXPLAINED, mmd, sample, unadapted
from dasuite.evaluation.predictions import GroundTruth
from dasuite.evaluation.selection import CIRCULAR, RULES
from dasuite.naming import trial_name, with_caveats
from dasuite.parameters import Params
from dasuite.planning.objective import Objective
from dasuite.protocols.base import Evaluation, Metrics
from dasuite.records import Study, Trial, TrialResult
from dasuite.workers import Shared

# These say more of the machine than of the parameters, so the next launch tries again.
_PASSING_FAULTS = (MemoryError, ImportError, OSError)


def run_trials(
    objective: Objective, truth: Shared[GroundTruth], batch: Sequence[Params], needs_tsne: bool
) -> list[TrialResult]:
    """Their tables come back compressed, since those of a large corpus would fill a gigabyte."""
    results = []
    for params in batch:
        started = time.perf_counter()
        try:
            with _fitting():
                result = _run_trial(objective, truth.get(), params, needs_tsne)
        except Exception as error:
            trial = Trial(params=params, error=f"{type(error).__name__}: {error}"[:2000])
            files = {"error.txt": traceback.format_exc().encode()}
            result = TrialResult(trial, files, retry=isinstance(error, _PASSING_FAULTS))
        result = replace(result, seconds=time.perf_counter() - started)
        results.append(_with_tables(result, lambda table: zlib.compress(table, 1)))
    return results


def decompressed(result: TrialResult) -> TrialResult:
    return _with_tables(result, zlib.decompress)


def circular_scores(objective: Objective, batch: Sequence[Params]) -> list[Metrics]:
    with _fitting():
        return [objective.circular(params) for params in batch]


def score_trial(objective: Objective, truth: GroundTruth, params: Params) -> Evaluation:
    """A trial without its files. The target's labels join here, after the fit."""
    source, target = objective.domains.get()
    predictions, pipeline, metrics = objective.evaluate(params)
    if not all(np.isfinite(part).all() for part in predictions):
        raise FloatingPointError("the model's probabilities are not numbers.")
    adapted = pipeline.transform(source), pipeline.transform(target)
    metrics = {**metrics, **predictions.metrics(truth), **_gaps(source, target, adapted)}
    if RULES[objective.study.rule].ranks_by == CIRCULAR:
        metrics |= objective.circular(params)
    return Evaluation(predictions, pipeline, metrics)


def _run_trial(
    objective: Objective, truth: GroundTruth, params: Params, needs_tsne: bool
) -> TrialResult:
    from dasuite.plots.roc import roc_png

    study, (source, target) = objective.study, objective.domains.get()
    predictions, pipeline, scores = score_trial(objective, truth, params)
    metrics = dict(scores)
    title = with_caveats(trial_name(study, params), study.caveats)
    files = predictions.files(truth) | {"roc.png": roc_png(title, truth, predictions, metrics)}
    if needs_tsne:
        shaping = study.space.feature_params(params)
        key = derive_key("t-SNE", source.key, study.key, tuple(shaping.items()))
        files["tsne.png"], files["tsne.csv"] = cached(
            key,
            lambda: _draw_tsne(study, shaping, truth, *map(pipeline.transform, (source, target))),
        )
    names = ["label_loss", "domain_loss", *(f"domain_accuracy/{view}" for view in study.views)]
    curves = dict(zip(names, pipeline.curves().T.tolist(), strict=False))
    return TrialResult(Trial(params=params, metrics=metrics), files, curves)


def _gaps(source: Domain, target: Domain, adapted: tuple[Domain, Domain]) -> dict[str, float]:
    """How far apart the corpora lie, as the baseline and as the adapted classifier see them."""

    def before() -> dict[str, float]:
        X_source, X_target = unadapted(source, target)
        return {
            "domain/before": mmd(X_source, X_target),
            UNEXPLAINED: mmd(X_source, X_target, source.labels),
        }

    after_key = derive_key("gap", *(domain.key for domain in adapted))
    after = cached(after_key, lambda: mmd(*(sample(side.read()) for side in adapted)))
    return cached(derive_key("gaps", source.key, target.key), before) | {"domain/after": after}


def _draw_tsne(
    study: Study, params: Params, truth: GroundTruth, source: Domain, target: Domain
) -> tuple[bytes, bytes]:
    from dasuite.plots.theme import png
    from dasuite.plots.tsne import tsne_figure

    embedding = embed(source.X, target.X, truth, study.seed)
    title = with_caveats(trial_name(study, params), study.caveats)
    return png(tsne_figure(title, truth, embedding)), embedding_file(embedding, truth)


def _with_tables(result: TrialResult, change: Callable[[bytes], bytes]) -> TrialResult:
    tables = {name: change(file) for name, file in result.files.items() if name.endswith(".csv")}
    return replace(result, files=result.files | tables)


@contextmanager
def _fitting() -> Iterator[None]:
    # The tables were checked as they were read, and a check of each array in each trial adds up.
    with config_context(assume_finite=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
