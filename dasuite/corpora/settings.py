"""Keeping apart features that were extracted under different settings, or by different weights."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dasuite.config.extraction import Extraction
from dasuite.corpora.corpus import Corpus
from dasuite.corpora.table import CorpusTable
from dasuite.errors import InputError
from dasuite.features.extractor import Extractor
from dasuite.features.views import extractors_behind


def common_extraction(
    corpora: Sequence[Corpus], features: Sequence[str], asked: Extraction
) -> Extraction:
    """The settings behind `features`. The tables must agree on those that the features follow."""
    tables = [table for corpus in corpora for table in corpus.tables]
    # A view that is not registered here may follow any of the settings, so all are kept.
    stored = (used for table in tables for used in table.extractions)
    common = asked if any(table.has_recordings for table in tables) else next(stored, asked)
    common = common.model_copy(update={"legacy": asked.legacy})
    for extractor in extractors_behind(features):
        followed = extractor.depends_on
        found = list(_settings_of(tables, extractor, asked)) if followed else []
        for path, used in found:
            first_path, first = found[0]
            if not used.agrees_with(first, followed):
                raise InputError(
                    f"{first_path} and {path} give features under different extraction settings: "
                    f"{first.summary(followed)} and {used.summary(followed)}. Extract both alike."
                )
            common = common.model_copy(update=first.model_dump(include=set(followed)))
    return common


def require_extraction(corpus: Corpus, features: Sequence[str], settings: Extraction) -> None:
    """Refuse a corpus that would not give a model's `features` under the model's `settings`."""
    for extractor in extractors_behind(features):
        followed = extractor.depends_on
        for path, used in _settings_of(corpus.tables, extractor, settings) if followed else ():
            if not used.agrees_with(settings, followed):
                raise InputError(
                    f"{path}: gives features under the settings {used.summary(followed)}, and the "
                    f"model's were extracted with {settings.summary(followed)}. Give the "
                    "recordings instead, or extract them alike."
                )


def _settings_of(
    tables: Sequence[CorpusTable], extractor: Extractor, asked: Extraction
) -> Iterator[tuple[Path, Extraction]]:
    """The settings under which each table holds this extractor's features, or would give them."""
    for table in tables:
        if extractor.name in (each.name for each in extractors_behind(table.ready_features)):
            yield from ((table.path, used) for used in table.extractions)
        elif extractor.name in table.recordings.extractors:
            yield table.path, extractor.pinned(asked)
