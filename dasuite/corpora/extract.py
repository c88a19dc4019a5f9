"""A table of recordings as a table of features."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import SweepConfig
from dasuite.corpora.table import META, SETTINGS_COLUMN, CorpusTable
from dasuite.errors import InputError
from dasuite.features.attributes import check_calculators
from dasuite.features.extractor import Extractor
from dasuite.text import counted, listing


def extraction_settings(given: str | Path | Mapping[str, Any] | None) -> Extraction:
    from_file = SweepConfig.load(given).extraction if isinstance(given, str | Path) else None
    try:
        settings = from_file or Extraction.model_validate(given or {})
        check_calculators(settings.calculators or {})
    except ValueError as error:
        raise InputError(f"{given if from_file else 'extraction settings'}: {error}") from error
    return settings


def feature_table(path: Path, extractor: Extractor) -> pd.DataFrame:
    """Every clip keeps its row. Features that it lacks are blank."""
    corpus = CorpusTable.read(path)
    names = corpus.feature_names(extractor.settings) if corpus.has_recordings else []
    if not names:
        raise InputError(f"{path}: has no recordings under `audio`, `video` or `openface`.")
    values, lacking = corpus.features(names, extractor)
    by_reason: dict[str, list[str]] = {}
    for clip, reasons in zip(corpus.ids, lacking, strict=True):
        for reason in dict.fromkeys(reasons.values()):
            by_reason.setdefault(reason, []).append(clip)
    for reason, clips in by_reason.items():
        extractor.reporter.say(f"{counted(len(clips), 'clip')}, {reason}: {listing(clips, 5)}.")
    about = {"id": corpus.ids}
    about |= {n: corpus.column(n) for n in ("label", "speaker") if n in corpus.table.cells}
    about |= {META + name: cells for name, cells in corpus.metadata.items()}
    table = pd.DataFrame(about).reset_index(drop=True)
    if extractor.settings.model_dump(exclude_defaults=True):
        table[SETTINGS_COLUMN] = extractor.settings.summary()
    return pd.concat([table, values], axis=1)
