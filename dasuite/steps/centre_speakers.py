"""Removing each speaker's own offset."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from dasuite.domain import Domain
from dasuite.steps.base import Step
from dasuite.text import name_key

KNOWN_SPEAKERS = "target_speakers_"


@dataclass(eq=False)
class CentreSpeakers(Step):
    """Subtract each speaker's mean from rows that are already centred by corpus.

    The mean of n rows is shrunk by (n − 1) / (n + 1), so that a speaker with one row keeps it. A
    speaker whom the fit has not seen has no offset. This removes the label too where a speaker has
    only one class.
    """

    keeps_columns = True
    learns_from_a_fold = True

    def fit(self, source: Domain, target: Domain) -> Self:
        self.source_speakers_, self.source_offsets_ = _offsets(source)
        self.target_speakers_, self.target_offsets_ = _offsets(target)
        return self

    def transform(self, domain: Domain) -> Any:
        if domain.speakers is None:
            return domain.X
        known, offsets = (
            (self.source_speakers_, self.source_offsets_)
            if domain.role == "source"
            else (self.target_speakers_, self.target_offsets_)
        )
        index = pd.Index(known).get_indexer(_names(domain.speakers))  # -1 is the row of zeros.
        return domain.with_columns(domain.columns - offsets[index])


def _names(speakers: np.ndarray) -> np.ndarray:
    codes, names = pd.factorize(speakers, use_na_sentinel=False)
    return np.array([name_key(str(name)) for name in names], dtype=object)[codes]


def _offsets(domain: Domain) -> tuple[np.ndarray, np.ndarray]:
    X = domain.columns
    speakers = np.arange(len(X)) if domain.speakers is None else _names(domain.speakers)
    repeated = pd.Index(speakers).duplicated(keep=False)
    groups = pd.DataFrame(X[repeated]).groupby(speakers[repeated])
    offsets = groups.mean().mul((groups.size() - 1) / (groups.size() + 1), axis=0)
    return offsets.index.to_numpy(str), np.vstack([offsets, np.zeros(X.shape[1])])
