"""Simulated corpora of several shapes."""

from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.corpora.simulate import simulate_pair

# Clips in each corpus, features, and classes.
SHAPES = {
    "small": (108, 1068, 2),
    "wide": (200, 5000, 2),
    "tall": (6000, 60, 2),
    "many classes": (1200, 200, 40),
}


def simulated(clips: int, features: int, classes: int) -> list[pd.DataFrame]:
    sound = round(features * 58 / 89)
    tables = list(simulate_pair(clips, {"audio": sound, "visual": features - sound}))
    for table in tables if classes > 2 else ():
        table["label"] += (np.arange(clips) % (classes // 2)).astype(str)
    return tables


def write_simulated(folder: Path, *shape: int, ending: str = "csv") -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{name}.{ending}" for name in ("source", "target")]
    for table, path in zip(simulated(*shape), paths, strict=True):
        getattr(table, f"to_{ending}")(path, index=False)
    return paths
