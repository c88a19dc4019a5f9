"""What a sweep file of two lines recommends on every real pair, beside skada and an ablation.

It runs the sweep's own plan, trials, rule and recommendation, and leaves out only the plots and the
store. The target's labels score the results, and reach no fit and no choice. It needs the `speech`
extra, and its first run embeds 1,900 clips.
"""

import argparse
import contextlib
import itertools
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from noise import noise_corpus
from real_pairs import DATA
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from dasuite import SweepConfig
from dasuite.cache import results as shared_work
from dasuite.console import Reporter
from dasuite.corpora.simulate import simulate_pair
from dasuite.domain import Domain
from dasuite.evaluation.metrics import score
from dasuite.evaluation.predictions import Predictions
from dasuite.methods import SelfTraining
from dasuite.planning.plan import PlannedStudy, plan_sweep
from dasuite.records import Trial
from dasuite.results.recommended import recommended_of
from dasuite.results.study import StudyResult
from dasuite.search.trials import score_trial
from dasuite.steps import Average, Pipeline, Scale
from dasuite.steps.impute import filled
from dasuite.workers import Workers

Config = dict[str, Any]
SPEECH = [DATA / name / "corpus.csv" for name in ("ravdess", "emodb", "nemo", "urdu", "emotiontts")]
BY_ACCURACY = ("office", "digits", "reviews")


def pairs_of(corpora: list[Any]) -> Config:
    return {"pairs": [{"source": a, "target": b} for a, b in itertools.permutations(corpora, 2)]}


def thinned(shares: list[int]) -> Config:
    """Twelve speech pairs. The commonest class differs from one target to the next."""
    pairs = []
    for seed, (source, target) in enumerate(itertools.permutations(SPEECH[:4], 2)):
        by_class = pd.read_csv(target, dtype=str).groupby("label")["id"]
        turned = np.roll(shares, seed)
        counts = np.round(turned * min(by_class.size() / turned)).astype(int)
        kept = [
            ids.sample(n, random_state=seed) for (_, ids), n in zip(by_class, counts, strict=True)
        ]
        rows = {"table": target, "where": {"id": list(pd.concat(kept))}, "name": f"thinned {seed}"}
        pairs.append({"source": source, "target": rows})
    return {"pairs": pairs, "features": "speech.*"}


def written(tables: Iterator[tuple[pd.DataFrame, ...]], name: str) -> Config:
    pairs = []
    for seed, pair in enumerate(tables):
        pairs.append({side: f"{name}-{seed}-{side}.parquet" for side in ("source", "target")})
        for table, file in zip(pair, pairs[-1].values(), strict=True):
            table.to_parquet(file)
    return {"pairs": pairs}


def halves() -> Iterator[tuple[pd.DataFrame, ...]]:
    """Real pairs with no shift: one table, split at random."""
    for file in ("digits/usps.parquet", "gas-drift/batch3.parquet", "reviews/books.parquet"):
        table = pd.read_parquet(DATA / file).drop_duplicates().sample(frac=1, random_state=0)
        yield table[::2], table[1::2]


def simulated(**options: float) -> Iterator[tuple[pd.DataFrame, ...]]:
    return (simulate_pair(400, {"all": 40}, shift=0, seed=seed, **options) for seed in range(10))


WORK = {
    "leave-one-out": lambda: {"leave_one_out": SPEECH},
    "speech-pairs": lambda: pairs_of(SPEECH),
    "without-speech": lambda: {"leave_one_out": SPEECH, "features": "audio.*"},
    "office": lambda: pairs_of(sorted((DATA / "office-caltech").glob("*.csv"))),
    "digits": lambda: pairs_of(sorted((DATA / "digits").glob("*.parquet"))),
    "gas": lambda: {
        "source": DATA / "gas-drift" / "batch1.parquet",
        "target": [DATA / "gas-drift" / f"batch{n}.parquet" for n in range(2, 6)],
    },
    "reviews": lambda: {
        "source": DATA / "reviews" / "books.parquet",
        "target": DATA / "reviews" / "kitchen.parquet",
    },
    "thinned-55": lambda: thinned([55, 25, 10, 10]),
    "thinned-70": lambda: thinned([70, 10, 10, 10]),
    "trial": lambda: pairs_of(
        [{"table": DATA / "rlt" / "corpus.csv", "where": {"sex": sex}} for sex in "FM"]
    ),
    "halves": lambda: written(halves(), "half"),
    "simulated-no-shift": lambda: written(simulated(), "same"),
    "simulated-shares": lambda: written(simulated(target_share=0.1), "rare"),
    "simulated-noise": lambda: written(
        ((noise_corpus(2 * n), noise_corpus(2 * n + 1)) for n in range(30)), "noise"
    ),
}


@dataclass(frozen=True, eq=False)
class InMemory(StudyResult):
    """A study whose trials' predictions were never stored."""

    kept: list[Predictions] = field(default_factory=list)

    def _read(self, index: int) -> Predictions:
        return self.kept[int(self.scored[index].run_id)]

    def _read_file(self, index: int, _: str) -> dict[str, np.ndarray]:
        return self._read(index)._asdict()


def run_study(plan: PlannedStudy) -> InMemory:
    trials, kept = [], []
    for params in plan.study.space.grid():
        predictions, _, metrics = score_trial(plan.objective, plan.truth, params)
        trials.append(Trial(params=params, metrics=metrics, run_id=str(len(kept))))
        kept.append(predictions)
    return InMemory(None, None, plan.study, plan.truth, trials, kept)


def ablations(members: list[Trial], source: Domain, target: Domain) -> dict[str, np.ndarray]:
    """The pick of the study `self-training`, with one part taken out at a time."""

    def answers(source: Domain = source, skip: int = 0, **changes: float) -> np.ndarray:
        methods = (SelfTraining(**member.params | changes) for member in members)
        pipelines = [Pipeline(method.pipeline(source.views).steps[skip:]) for method in methods]
        return Average(pipelines).fit(source, target).predict_proba(target)

    found = {
        "− rounds": answers(rounds=0),
        "− Gaussian": answers(gamma=0),
        "− roots": answers(skip=1),
        "− each table's scaling": answers(source.as_one_corpus()),
    }
    with patch("dasuite.steps.self_training._SOURCE_AGREEMENT", np.inf):
        found["− clusters"] = answers()
    with patch("dasuite.steps.self_training.class_weights", lambda y: np.ones(len(y))):
        found["− equal classes"] = answers(replace(source, key=None))
    return found


def skada_methods(source: Domain, target: Domain) -> dict[str, np.ndarray]:
    """Each with its defaults and logistic regression, on 256 components of the scaled corpora."""
    import skada

    source, target = (replace(side, features=filled(side.X)) for side in (source, target))
    scale = Scale("per-domain").fit(source, target)
    X = np.vstack([scale.transform(source), scale.transform(target)])
    X = PCA(min(256, X.shape[1], len(source.X) + len(target.X) - 2), random_state=0).fit_transform(
        X
    )
    domains = np.repeat([1, -2], [len(source.X), len(target.X)])
    y, found = np.r_[source.labels, np.full(len(target.X), -1)], {}
    for name, adapter in {
        "CORAL": skada.CORALAdapter(),
        "SA": skada.SubspaceAlignmentAdapter(min(50, X.shape[1], len(source.X), len(target.X))),
        "linear OT": skada.LinearOTMappingAdapter(),
        "OT": skada.OTMappingAdapter(),
    }.items():
        classifier = LogisticRegression(class_weight="balanced", max_iter=300)
        try:
            model = skada.make_da_pipeline(adapter, classifier).fit(X, y, sample_domain=domains)
        except ValueError as error:  # Its linear OT fails with fewer rows than components.
            print(f"skada's {name} fails on {source.name} → {target.name}: {error}", flush=True)
            continue
        found[f"skada {name}"] = model.predict_proba(X[domains < 0])
    return found


def run_pair(plans: list[PlannedStudy]) -> list[dict[str, Any]]:
    shared_work.clear()
    warnings.simplefilter("ignore")
    results = [run_study(plan) for plan in plans]
    chosen = recommended_of([(r, r.pick(r.study.rule)) for r in results], may_average=True)
    found = {"recommended": chosen.result.predictions(chosen.pick.rule).target}
    for plan, result in zip(plans, results, strict=True):
        if plan.study.view == chosen.result.study.view:
            found[plan.study.label] = result.predictions(plan.study.rule).target
            if plan.study.label == "self-training":
                domains = plan.objective.domains.get()
                others = ablations(result.pick(plan.study.rule).members, *domains)
                others |= skada_methods(*domains)
    study, y = chosen.result.study, chosen.result.truth.target.codes
    shares = np.bincount(y, minlength=len(study.classes)) / len(y)
    about = {
        "pair": f"{study.source} → {study.target}",
        "chosen": f"{study.label} {study.view}",
        "share error": np.abs(chosen.pick.assessment.shares["estimate"] - shares).mean(),
    }
    return [
        about | {"model": name, "confidence": p.max(axis=1).mean()} | score(y, p)
        for name, p in (found | others).items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"default: {' '.join(WORK)}")
    columns = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in parser.parse_args().work or WORK:
            with Workers() as workers:
                config = SweepConfig.load({"name": name} | WORK[name]())
                plans = plan_sweep(config, workers, Reporter(quiet=True))
                for _, pair in itertools.groupby(plans, lambda p: (p.study.source, p.study.target)):
                    workers.submit(None, run_pair, list(pair))
                table = pd.DataFrame([row for _, rows in workers.results() for row in rows])
            each = table.query("model == 'recommended'").sort_values("pair")
            print(each[["pair", "chosen", "uar", "accuracy"]].round(3).to_string(index=False))
            sure, right = each[["confidence", "accuracy"]].mean()
            print(f"{name}: its answers have a probability of {sure:.2f}; {right:.2f} are right.")
            print(f"{name}: estimated shares err by {each['share error'].mean():.1%} a class.\n")
            means = 100 * table.groupby("model", sort=False)[["uar", "accuracy"]].mean()
            if name not in BY_ACCURACY:
                columns[f"{name}, UAR"] = means["uar"]
            if name in BY_ACCURACY or name.startswith(("thinned", "simulated-shares")):
                columns[f"{name}, accuracy"] = means["accuracy"]
    print(pd.DataFrame(columns).round(1).T.to_string())


if __name__ == "__main__":
    main()
