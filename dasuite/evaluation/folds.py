"""Stratified folds that never split a speaker."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from dasuite.text import counted

_ATTEMPTS = 20


def assign_folds(
    labels: np.ndarray, speakers: Sequence[str], classes: Sequence[str], count: int, seed: int
) -> np.ndarray:
    """Each clip's fold. No fold is empty, and every training set holds every class."""
    # Numbered as they appear, so that renaming speakers changes no fold.
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(speaker, len(numbers)) for speaker in speakers])
    grouped = len(numbers) < len(groups)
    unit = "speaker" if grouped else "clip"
    if len(numbers) < count:
        raise ValueError(f"{count} folds need {count} {unit}s, but it has {len(numbers)}.")
    for code, name in enumerate(classes):
        if (held := len(set(groups[labels == code]))) < 2:
            raise ValueError(
                f"the class {name!r} has {counted(held, unit)}, and needs two: one to learn from "
                "and one to test on. Leave it out with `where`, or merge it with `labels`."
            )
    if np.bincount(labels).max() < count:
        raise ValueError(f"no class has as many clips as there are folds ({count}).")
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    for attempt in range(_ATTEMPTS):
        folds = np.empty(len(labels), dtype=int)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a class smaller than the fold count
            splits = splitter(count, shuffle=True, random_state=seed + attempt)
            for fold, (_, rows) in enumerate(
                splits.split(labels, labels, groups if grouped else None)
            ):
                folds[rows] = fold
        spread = all(len(set(folds[labels == code])) > 1 for code in range(len(classes)))
        if spread and len(set(folds)) == count:
            return folds
    raise ValueError(f"its speakers cannot fill {count} folds with every class in training.")
