"""What each selection rule loses to the oracle on every real pair, beside skada's scorers.

All choose among the same 300 SA trials. skada's scorers get each trial's aligned features and its
kNN; the two that need held-out source clips get our speaker-grouped folds.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from real_pairs import real_pairs

from dasuite import SweepConfig
from dasuite.console import Reporter
from dasuite.evaluation.metrics import uar
from dasuite.evaluation.predictions import GroundTruth, Predictions
from dasuite.evaluation.selection import CIRCULAR, RULES
from dasuite.search.plan import plan_sweep
from dasuite.search.problem import Fitted, Problem
from dasuite.space import Point
from dasuite.workers import Remote, Workers

SEEDS = [0, 1, 2, 3, 4]


def skada_scores(fitted: Fitted, problem: Problem, k: int) -> dict[str, float]:
    from skada import make_da_pipeline, metrics
    from sklearn.neighbors import KNeighborsClassifier

    labels = problem.arrays().labels

    def stacked(rows: np.ndarray) -> dict[str, np.ndarray]:
        target = fitted.target_features
        return {
            "X": np.vstack([fitted.source_features[rows], target]),
            "y": np.r_[labels[rows], np.full(len(target), -1)],
            "sample_domain": np.repeat([1, -2], [rows.sum(), len(target)]),
        }

    def scores(scorers: list[Any], training: np.ndarray, held: np.ndarray) -> dict[str, float]:
        neighbours = KNeighborsClassifier(k, algorithm="brute")
        model = make_da_pipeline(neighbours.set_score_request(sample_weight=True))
        model.fit(**stacked(training))
        X, y, domain = stacked(held).values()
        return {type(s).__name__: s(model, X, y, sample_domain=domain) for s in scorers}

    on_target = [
        metrics.PredictionEntropyScorer(),
        metrics.SoftNeighborhoodDensity(),
        metrics.CircularValidation(),
        metrics.MixValScorer(random_state=0),
        metrics.MaNoScorer(),
    ]
    on_source = [metrics.ImportanceWeightedScorer(), metrics.DeepEmbeddedValidation(random_state=0)]
    every = np.ones(len(labels), dtype=bool)
    folds = [scores(on_source, problem.folds != f, problem.folds == f) for f in set(problem.folds)]
    return scores(on_target, every, every) | pd.DataFrame(folds).mean().to_dict()


def target_uars(problem: Problem, truth: GroundTruth, points: list[Point]) -> dict[str, float]:
    """The target UAR of each rule's pick. skada's scorers are slow, and run for one seed."""
    warnings.simplefilter("ignore")
    trials, scores, peers = [], [], []
    for point in points:
        fitted = problem.fit(point)
        trials.append(fitted.predictions)
        scores.append(fitted.predictions.metrics(truth) | {CIRCULAR: problem.circular(point)})
        if problem.recipe.seed == SEEDS[0]:
            peers.append(skada_scores(fitted, problem, int(point["k"])))
    picks = {name: rule(scores, lambda place: trials[place].target) for name, rule in RULES.items()}
    picks |= {f"skada {name}": [own.idxmax()] for name, own in pd.DataFrame(peers).items()}
    answers = {name: Predictions.mean([trials[p] for p in own]) for name, own in picks.items()}
    found = {name: uar(truth.target.codes, own.target.argmax(1)) for name, own in answers.items()}
    return found | {"a trial at random": float(np.mean([own["target/uar"] for own in scores]))}


def main() -> None:
    with Workers() as workers:
        plans = []
        for family, corpora, views in real_pairs():
            dims = {"dim": {"low": 10, "high": 100, "step": 10}} if views == ["all"] else {}
            studies = [{"method": "sa", "view": views, "params": dims}]
            config = SweepConfig.load({"name": family, "seed": SEEDS, "studies": studies} | corpora)
            plans += [(family, plan) for plan in plan_sweep(config, workers, Reporter(quiet=True))]
        for family, plan in plans:
            study = family, plan.study.source, plan.study.target, plan.study.view
            points = sorted(plan.space, key=plan.space.complexity)
            workers.submit(
                study, Remote("selection", "target_uars"), plan.problem, plan.truth, points
            )
        studies, rows = zip(*workers.results(), strict=True)
    uars = 100 * pd.DataFrame(rows, pd.MultiIndex.from_tuples(studies))
    uars = uars.groupby(level=[0, 1, 2, 3]).mean()
    losses = uars.rsub(uars["oracle"], axis=0).drop(columns="oracle")
    table = losses.groupby(level=0).mean().T.assign(all=losses.mean())
    print("Points of target UAR lost to the oracle")
    print(table.sort_values("all").round(1).to_string())
    print("\nThe oracle's UAR\n" + uars["oracle"].groupby(level=0).mean().round(1).to_string())


if __name__ == "__main__":
    main()
