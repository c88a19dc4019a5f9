"""Which cues are most alike in two corpora."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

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
    X_source, X_target = source[:, list(names)], target[:, list(names)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant cues, which are dropped below
        test = ttest_ind(X_source, X_target, equal_var=False)
        spread = np.sqrt((X_source.var(axis=0, ddof=1) + X_target.var(axis=0, ddof=1)) / 2)
        effect = (X_source.mean(axis=0) - X_target.mean(axis=0)) / spread
    table = pd.DataFrame(
        {
            "cue": list(names.values()),
            "source mean": X_source.mean(axis=0),
            "target mean": X_target.mean(axis=0),
            "t": test.statistic,
            "p": test.pvalue,
            "d": effect,
            "clips": len(source) + len(target),
        }
    )
    varies = (np.ptp(X_source, axis=0) > 0) | (np.ptp(X_target, axis=0) > 0)
    return table[varies].sort_values("p", ascending=False, kind="stable", ignore_index=True)
