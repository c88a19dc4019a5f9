"""A stored study's target as the user wrote it, so that answers can stand beside its columns."""

from dataclasses import replace

import pandas as pd

from dasuite.config.corpus import distinct_names
from dasuite.config.sweep import SweepConfig
from dasuite.corpora.corpus import Corpus, open_corpora
from dasuite.corpora.table import SETTINGS_COLUMN, CorpusTable
from dasuite.features.views import FILE_COLUMNS


def open_target(config: SweepConfig) -> Corpus:
    """Open the target of a sweep of one pair, and leave its source unread."""
    [(_, target)] = open_corpora(config.model_copy(update={"source": config.target}))
    return target


def key_columns(corpus: Corpus) -> pd.DataFrame:
    """The columns that name each row, its person and its files."""
    frames = []
    for table in (each.table for each in corpus.tables):
        usual = (name for name in ("speaker", *FILE_COLUMNS) if name in table.cells)
        keys = replace(table, keys=(*table.keys, *usual)).key_columns()
        frames.append(pd.DataFrame(keys, index=table.cells.index))
    return pd.concat(frames, ignore_index=True).fillna("")


def own_columns(corpus: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All columns under the file's names: those that describe a row, and the features.

    A table that has no ids gets dasuite's, and pooled tables get their names as `corpus`.
    """
    described, features = (
        pd.concat(frames, ignore_index=True)
        for frames in zip(*map(_split, corpus.tables), strict=True)
    )
    if not all("id" in table.table.cells for table in corpus.tables) and "id" not in described:
        described.insert(0, "id", corpus.ids)
    if len(corpus.tables) > 1 and "corpus" not in described:
        names = pd.Series(distinct_names(corpus.spec.paths))
        described.insert(0, "corpus", names[corpus.table_index].to_numpy())
    return described.fillna(""), features


def apart_from(taken: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """Rename those of the table's `columns` whose names are `taken`, such as a `prediction`."""
    return columns.rename(columns={name: f"{name} (table)" for name in taken})


def _split(corpus: CorpusTable) -> tuple[pd.DataFrame, pd.DataFrame]:
    table, features = corpus.table, corpus.ready_features
    names = table.cells.columns.difference([*features, SETTINGS_COLUMN], sort=False)
    described = {table.headers.get(name, name): table.text(name) for name in names}
    return pd.DataFrame(described, index=corpus.rows), table.cells[features]
