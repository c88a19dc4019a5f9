"""What a default sweep reports on simulated noise, with one corpus as source and target.

It runs the sweep's own plan, protocol, rules, tests and verdict, and leaves out only the plots and
the store. No feature carries the label, so the UAR should be 0.5 and the verdict should claim
nothing.
"""

import argparse
import contextlib
import tempfile
from types import SimpleNamespace

import numpy as np
import pandas as pd

from dasuite import SweepConfig
from dasuite.console import Reporter
from dasuite.evaluation.assessment import assess
from dasuite.evaluation.selection import RULES
from dasuite.planning.plan import PlannedStudy, plan_sweep
from dasuite.records import Pick
from dasuite.reporting.scores import verdict
from dasuite.results.sweep import pick_columns, with_holm
from dasuite.workers import Workers


def noise_corpus(seed: int) -> pd.DataFrame:
    """120 rows of 30 speakers. In turn, a speaker has one label, both, or very many rows."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.ones(30)) if seed % 3 == 2 else np.full(30, 1 / 30)
    speakers = np.repeat(np.arange(30), 4 if seed % 3 < 2 else 1 + rng.multinomial(90, shares))
    labels = rng.permutation(120) % 2 if seed % 3 == 1 else rng.permutation(30)[speakers] % 2
    X = rng.normal(size=(30, 60))[speakers] + rng.normal(size=(120, 60))
    table = pd.DataFrame(X).add_prefix("simulated_")
    return table.assign(label=np.array(["a", "b"])[labels], speaker=speakers)


def reported(plan: PlannedStudy, rules: list[str]) -> list[dict[str, object]]:
    study, protocol = plan.study, plan.objective.protocol
    grid = sorted(study.space.grid(), key=study.space.complexity)
    assert len(grid) == 300
    trials = [plan.objective.evaluate(params) for params in grid]
    scores = [{**trial.metrics, **trial.predictions.metrics(plan.truth)} for trial in trials]
    if "circular" in rules:
        scores = [s | plan.objective.circular(p) for s, p in zip(scores, grid, strict=True)]
    rows = []
    for name in rules:
        predictions = protocol.report(RULES[name], [], scores, lambda at: trials[at].predictions)
        metrics = predictions.metrics(plan.truth)
        assessment = assess(plan.truth, predictions, metrics, study.seed, cross_validated=True)
        pick = Pick(rule=name, members=[], metrics=metrics, assessment=assessment)
        table = with_holm(pd.DataFrame([{"select": name, **pick_columns(pick)}]))
        results = [SimpleNamespace(study=study, caveats=[])]
        said = verdict(SimpleNamespace(studies=table, results=results, unfinished=""))
        claims = "is shown to beat" in said or "significant harm" in said
        rows.append({"rule": name, "UAR": metrics["target/uar"], "claims": claims})
    best = max(score["score"] for score in scores)
    return [*rows, {"rule": "the best trial, on the folds that picked it", "UAR": best}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=200)
    parser.add_argument("--rules", nargs="+", default=list(RULES))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), Workers() as workers:
        for seed in range(args.corpora):
            noise_corpus(seed).to_csv(f"{seed}.csv", index=False)
        pairs = [dict.fromkeys(["source", "target"], f"{seed}.csv") for seed in range(args.corpora)]
        config = SweepConfig.load({"name": "noise", "pairs": pairs, "studies": {"method": "sa"}})
        for plan in plan_sweep(config, workers, Reporter(quiet=True)):
            workers.submit(None, reported, plan, args.rules)
        table = pd.DataFrame([row for _, rows in workers.results() for row in rows])
    summary = {"UAR": ["mean", "sem"], "claims": "mean"}
    print(table.astype({"claims": float}).groupby("rule").agg(summary).round(3).to_string())


if __name__ == "__main__":
    main()
