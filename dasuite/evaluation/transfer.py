"""Which cues are most alike in two corpora."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind_from_stats

from dasuite.features.cues import cue_of


def compare_cues(source: np.ndarray, target: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    """Run Welch's t-test on each cue's unscaled clip means, and sort the most alike first.

    A feature that belongs to no built-in cue counts as a cue. `d` is Cohen's, with the root mean
    variance.
    """
    names = {
        index: cue or column
        for index, column in enumerate(columns)
        if not (cue := cue_of(column)) or column.partition("__")[2].lower() == "mean"
    }
    both = [X[:, list(names)] for X in (source, target)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant cues, which are dropped below
        (mean_s, sd_s, n_s), (mean_t, sd_t, n_t) = map(_moments, both)
        test = ttest_ind_from_stats(mean_s, sd_s, n_s, mean_t, sd_t, n_t, equal_var=False)
        effect = (mean_s - mean_t) / np.sqrt((sd_s**2 + sd_t**2) / 2)
        varies = np.any([np.nanmax(X, axis=0) > np.nanmin(X, axis=0) for X in both], axis=0)
    table = pd.DataFrame(
        {
            "cue": list(names.values()),
            "source mean": mean_s,
            "target mean": mean_t,
            "t": test.statistic,
            "p": test.pvalue,
            "d": effect,
            "clips": n_s + n_t,
        }
    )
    return table[varies].sort_values("p", ascending=False, kind="stable", ignore_index=True)


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, deviation and number of values, without its blanks."""
    return np.nanmean(X, axis=0), np.nanstd(X, axis=0, ddof=1), np.sum(~np.isnan(X), axis=0)
