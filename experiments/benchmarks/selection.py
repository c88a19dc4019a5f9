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
from dasuite.evaluation.predictions import Predictions
from dasuite.evaluation.selection import RULES
from dasuite.planning.plan import PlannedStudy, plan_sweep
from dasuite.steps import Average, Pipeline
from dasuite.workers import Workers

SEEDS = [0, 1, 2, 3, 4]


def skada_scores(fitted: Pipeline | Average, plan: PlannedStudy, k: int) -> dict[str, float]:
    from skada import make_da_pipeline, metrics
    from sklearn.neighbors import KNeighborsClassifier

    labels = plan.truth.source.codes
    source, target = (fitted.transform(domain).X for domain in plan.objective.domains.get())

    def stacked(rows: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "X": np.vstack([source[rows], target]),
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
    folds = [scores(on_source, ~held, held) for held in plan.objective.protocol.folds]
    return scores(on_target, every, every) | pd.DataFrame(folds).mean().to_dict()


def target_uars(plan: PlannedStudy) -> dict[str, float]:
    """The target UAR of each rule's pick. skada's scorers are slow, and run for one seed."""
    warnings.simplefilter("ignore")
    trials, scores, peers, truth, space = [], [], [], plan.truth, plan.study.space
    for params in sorted(space.grid(), key=space.complexity):
        predictions, fitted, _ = plan.objective.evaluate(params)
        trials.append(predictions)
        scores.append(predictions.metrics(truth) | plan.objective.circular(params))
        if plan.study.seed == SEEDS[0]:
            peers.append(skada_scores(fitted, plan, int(params["k"])))
    picks = {
        name: rule([score[rule.ranks_by] for score in scores], lambda index: trials[index].target)
        for name, rule in RULES.items()
    }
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
            workers.submit(study, target_uars, plan)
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
