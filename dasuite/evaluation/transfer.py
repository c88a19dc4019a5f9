"""Which cues are most alike in two corpora."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from dasuite.features.cues import cue_of


def compare_cues(source: np.ndarray, target: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    """Welch's t-test on each cue's unscaled clip means, most alike first.

    A feature of the user's own counts as a cue. `d` is Cohen's, with the root mean variance.
    """
    names = {
        place: cue or column
        for place, column in enumerate(columns)
        if not (cue := cue_of(column)) or column.partition("__")[2].lower() == "mean"
    }
    ours, theirs = source[:, list(names)], target[:, list(names)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant cues, which are dropped below
        test = ttest_ind(ours, theirs, equal_var=False)
        spread = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / 2)
        effect = (ours.mean(axis=0) - theirs.mean(axis=0)) / spread
    table = pd.DataFrame(
        {
            "cue": list(names.values()),
            "source mean": ours.mean(axis=0),
            "target mean": theirs.mean(axis=0),
            "t": test.statistic,
            "p": test.pvalue,
            "d": effect,
            "clips": len(source) + len(target),
        }
    )
    varies = (np.ptp(ours, axis=0) > 0) | (np.ptp(theirs, axis=0) > 0)
    return table[varies].sort_values("p", ascending=False, kind="stable", ignore_index=True)
