"""Telling when corpora differ in bandwidth, which shifts many features whatever the speech."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dasuite.corpora.corpus import Corpus
from dasuite.corpora.table import CorpusTable
from dasuite.features.bandwidth import FULL_KHZ
from dasuite.features.views import extractors_behind

COLUMN = "bandwidth_khz"  # `extract` adds this metadata to a table of narrow sound.
_ALIKE = 0.85  # Two bandwidths count as one above this ratio.


def reads_sound(features: Sequence[str]) -> bool:
    return any("audio" in extractor.columns for extractor in extractors_behind(features))


def bandwidth_notices(corpora: Sequence[Corpus], features: Sequence[str]) -> list[str]:
    tables = {table.path: table for corpus in corpora for table in corpus.tables}
    if len(tables) < 2 or not reads_sound(features):
        return []
    found = {path: _bandwidth(table) for path, table in tables.items()}
    narrow, wide = min(found, key=found.__getitem__), max(found, key=found.__getitem__)
    if found[narrow] > _ALIKE * found[wide]:
        return []
    names = (narrow, wide) if narrow.name == wide.name else (narrow.name, wide.name)
    return [
        f"The corpora differ in bandwidth: {names[0]} reaches {found[narrow]:.2g} kHz, and "
        f"{names[1]} {found[wide]:.2g} kHz{' or more' * (found[wide] == FULL_KHZ)}. Many sound "
        "features differ for that reason alone. To compare like with like, resample all "
        f"recordings to {max(8, int(2 * found[narrow]))} kHz."
    ]


def _bandwidth(table: CorpusTable) -> float:
    if COLUMN not in table.metadata:
        return table.recordings.bandwidth
    written = pd.to_numeric(table.metadata[COLUMN], errors="coerce")
    return float(np.median(written.fillna(FULL_KHZ)))
