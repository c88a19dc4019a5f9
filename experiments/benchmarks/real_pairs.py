"""Every real pair of corpora, as studies that are ready to fit."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dasuite import SweepConfig
from dasuite.console import Reporter
from dasuite.planning.plan import plan_sweep
from dasuite.workers import Workers

DATA = Path(os.environ.get("DASUITE_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))


def real_pairs() -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    """Each pair's family, its `source` and `target`, and its views."""
    families = {
        "Office-Caltech": (
            [DATA / "office-caltech" / f"{name}.csv" for name in ("amazon", "caltech", "webcam")],
            ["all"],
        ),
        "RAVDESS, EmoDB": (
            [DATA / name / "corpus.csv" for name in ("ravdess", "emodb")],
            ["audio", "egemaps", "mfcc"],
        ),
        "Real-Life Trial": (
            [{"table": DATA / "rlt" / "corpus.csv", "where": {"sex": sex}} for sex in "FM"],
            ["audio", "visual", "audio+visual"],
        ),
    }
    for family, (corpora, views) in families.items():
        for source, target in itertools.permutations(corpora, 2):
            yield family, {"source": source, "target": target}, views


def arrays_of(pair: dict[str, Any], view: str) -> tuple[Any, ...]:
    """A pair's name, its source and labels, and its target and labels."""
    config = SweepConfig.load({"name": "pair", "studies": {"method": "knn", "view": view}} | pair)
    with Workers() as workers:
        [plan] = plan_sweep(config, workers, Reporter(quiet=True))
        name = f"{plan.study.source} → {plan.study.target}"
        source, target = plan.objective.domains.get()
        return name, source.X, source.labels, target.X, plan.truth.target.codes
