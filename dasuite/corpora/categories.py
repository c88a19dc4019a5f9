"""Text columns as features. They travel as codes, and reach a model as a column for each value.

A served model imports this file, so it needs no more than NumPy and pandas.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dasuite.text import name_key

# For each text column, the values that the source has.
Categories = dict[str, list[str]]

MOST_VALUES = 255
UNSEEN = -1


def values_of(cells: pd.Series) -> list[str]:
    """The distinct values, in order. Case and spacing make no difference."""
    spellings = {name_key(text): text for text in sorted(map(str, cells.dropna().unique()))}
    return [spellings[key] for key in sorted(spellings)]


def codes_of(cells: pd.Series, values: Sequence[str]) -> pd.Series:
    """Each cell's index in `values`, or `UNSEEN`. A blank gives NaN."""
    codes = {"": np.nan} | {name_key(value): index for index, value in enumerate(values)}
    by_cell = {cell: codes.get(name_key(str(cell)), UNSEEN) for cell in cells.dropna().unique()}
    return cells.astype(object).map(by_cell).astype(float)


def one_hot(X: np.ndarray, columns: Sequence[str], categories: Categories) -> np.ndarray:
    """Replace each column of codes. An unseen value gives zeros, and a blank gives blanks."""
    if not categories:
        return X
    parts = (
        np.where(np.isnan(column), np.nan, column == np.arange(len(categories[name])))
        if name in categories
        else column
        for name, column in zip(columns, X.T[..., np.newaxis], strict=True)
    )
    return np.ascontiguousarray(np.hstack(list(parts)))


def one_hot_names(columns: Sequence[str], categories: Categories) -> list[str]:
    """The names of the columns that `one_hot` gives."""
    return [
        encoded
        for name in columns
        for encoded in (
            [f"{name} is {v}" for v in categories[name]] if name in categories else [name]
        )
    ]


def widths_of(view: Mapping[str, Sequence[str]], categories: Categories) -> dict[str, int]:
    return {name: len(one_hot_names(columns, categories)) for name, columns in view.items()}
