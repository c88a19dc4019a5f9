"""What a metadata column alone predicts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dasuite.evaluation.metrics import uar
from dasuite.text import name_key

_BINS = 4
_MOST_NUMBERS_AS_LEVELS = 8


def predict_from_column(
    cells: Sequence[str], labels: np.ndarray, speakers: np.ndarray
) -> dict[str, float] | None:
    """Score the rule that predicts the commonest label of other speakers with the same value.

    Numbers are cut into quartiles. The result is None for a column that has one value, or no value
    that two speakers share.
    """
    values = pd.factorize(levels(cells))[0]
    pairs, pair_ids = np.unique(np.column_stack([values, speakers]), axis=0, return_inverse=True)
    if values.max() == 0 or len(pairs) == values.max() + 1:
        return None

    def counts(groups: np.ndarray) -> np.ndarray:
        table = np.zeros((groups.max() + 1, labels.max() + 1))
        np.add.at(table, (groups, labels), 1)
        return table[groups]

    # The other speakers' overall counts decide a tie, and a value that no other speaker has.
    overall = (np.bincount(labels) - counts(speakers)) / (len(labels) + 1)
    answers = (counts(values) - counts(pair_ids) + overall).argmax(axis=1)
    return {
        "accuracy": float(np.mean(answers == labels)),
        "uar": uar(labels, answers),
        "commonest": float(np.bincount(labels).max() / len(labels)),
    }


def levels(cells: Sequence[str]) -> pd.Series:
    """Name each cell's group: its value in one spelling or, among many numbers, its quartile."""
    text = pd.Series(cells, dtype="str")
    keys = text.map(name_key)
    numbers = pd.to_numeric(keys.str.replace(",", "."), errors="coerce")
    if numbers.nunique() > _MOST_NUMBERS_AS_LEVELS and numbers[keys != ""].notna().mean() > 0.9:
        quartiles = numbers.groupby(pd.qcut(numbers, _BINS, labels=False, duplicates="drop"))
        low, high = (quartiles.transform(end).map("{:g}".format) for end in ("min", "max"))
        return (low + " to " + high).where(numbers.notna(), "")
    return text.groupby(keys).transform("first")
