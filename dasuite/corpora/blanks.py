"""Telling a row with scattered blanks, which are filled, from one that lacks a view.

A served model imports this file, so it needs no more than NumPy and pandas.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from dasuite.features import cues

_FEWEST_COLUMNS = 5  # Fewer with one prefix, as in `blood.pressure`, are a way to name columns.


def lacks_a_view(values: pd.DataFrame, modalities: Iterable[Sequence[str]]) -> np.ndarray:
    """Flag the rows that lack over half of a modality, or the whole of a view inside it.

    So a clip without a face is left out of `all`, although its sound is most of that.
    """
    blank, lacks = values.isna(), np.zeros(len(values), dtype=bool)
    if not blank.any(axis=None):
        return lacks
    for columns in modalities:
        lacks |= blank[list(columns)].mean(axis=1).to_numpy() > 0.5
        for inner in _inner_views(columns):
            lacks |= blank[inner].all(axis=1).to_numpy()
    return lacks


def _inner_views(columns: Sequence[str]) -> list[list[str]]:
    views = defaultdict(list)
    for name in columns:
        prefix, dot, _ = name.lower().partition(".")
        for view in cues.VIEWS_OF_CUE.get(cues.cue_of(name) or "", [prefix] if dot else []):
            views[view].append(name)
    return [names for names in views.values() if len(names) >= _FEWEST_COLUMNS]
