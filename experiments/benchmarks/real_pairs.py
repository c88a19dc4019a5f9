"""Every real pair of corpora, as studies that are ready to fit."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("DASUITE_DATA", Path(__file__).parents[3] / "shared" / "data"))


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
