"""One corpus table: its clips, its metadata, and its recordings or features."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import portable
from dasuite.errors import InputError
from dasuite.features import cues
from dasuite.features.attributes import attribute_names
from dasuite.features.extractor import Extractor
from dasuite.features.frames import Recording
from dasuite.tables.read import MISSING, Table, read_table
from dasuite.text import counted, find_name, listing, name_key, nearest_hint, unknown

FILE_COLUMNS = ("audio", "video", "openface", "opensmile")
RESERVED = ("id", "label", "speaker", *FILE_COLUMNS, "transcript", "start", "end")
META = "meta."
SETTINGS_COLUMN = "meta.extraction"

# The columns that can give each modality, the first one filled winning.
_SOURCES = {"audio": ("audio", "video"), "visual": ("openface",)}


def _is_meta(column: str) -> bool:
    return column.lower().startswith(META)


def _text_columns(names: list[str]) -> list[str]:
    if any(name in FILE_COLUMNS for name in names):
        return names
    return [name for name in names if name in RESERVED or _is_meta(name)]


@dataclass(frozen=True)
class CorpusTable:
    """`whole` is the file, and `table` the rows of it that a filter kept."""

    whole: Table
    table: Table

    @classmethod
    def read(cls, path: Path, where: Mapping[str, Sequence[str]] | None = None) -> "CorpusTable":
        whole = read_table(path, RESERVED, _text_columns)
        keep = np.ones(len(whole.cells), dtype=bool)
        for column, wanted in (where or {}).items():
            keep &= _matches(whole, column, wanted)
        if not keep.any():
            raise InputError(f"{path}: no row meets every condition of `where`.")
        corpus = cls(whole, whole if keep.all() else replace(whole, cells=whole.cells[keep]))
        corpus._check_ids()
        corpus._check_files()
        return corpus

    @property
    def path(self) -> Path:
        return self.table.path

    @property
    def rows(self) -> pd.Index:
        return self.table.cells.index

    @cached_property
    def has_recordings(self) -> bool:
        return any(self.column(name).any() for name in FILE_COLUMNS)

    def column(self, name: str) -> pd.Series:
        """A reserved column as text; blank where the table lacks it."""
        return self.table.text(name) if name in self.table.cells else pd.Series("", self.rows)

    @cached_property
    def ids(self) -> pd.Series:
        numbers = pd.Series(self.whole.cells.index.get_indexer(self.rows) + 1, self.rows)
        names = numbers.astype("str")
        for column in reversed(FILE_COLUMNS):
            files = self.column(column).map(lambda cell: portable(cell).stem if cell else "")
            names = files.where(files != "", names)
        # Two folders may hold one name, and one recording may hold many clips.
        names = names.mask(names.duplicated(keep=False), names + "#" + numbers.astype("str"))
        given = self.column("id")
        return given.where(given != "", names)

    @cached_property
    def labels(self) -> pd.Series:
        return self.column("label")

    @cached_property
    def own_features(self) -> list[str]:
        if self.has_recordings:
            return []
        cells = self.whole.cells
        empty = set(cells.columns[cells.isna().all()])
        candidates = [
            name
            for name in cells
            if not (name in RESERVED or _is_meta(name) or (name in empty and not cues.cue_of(name)))
        ]
        return replace(self.whole, cells=cells[candidates]).numeric_columns()

    @cached_property
    def metadata(self) -> pd.DataFrame:
        taken = {*RESERVED, *self.own_features, SETTINGS_COLUMN}
        columns = {
            name[len(META) :] if _is_meta(name) else name: self.table.text(name)
            for name in self.table.cells
            if name not in taken
        }
        return pd.DataFrame(columns, index=self.rows)

    def extraction(self, asked: Extraction) -> Extraction | None:
        """The settings behind this table's built-in features, where they are known."""
        if self.has_recordings:
            return asked
        if SETTINGS_COLUMN in self.table.cells:
            written = self.table.text(SETTINGS_COLUMN).iloc[0]
            try:
                return Extraction.model_validate(json.loads(written))
            except ValueError as error:
                cause = "is not as `dasuite extract` wrote it."
                raise self.table.error(self.rows[0], SETTINGS_COLUMN, cause) from error
        built_in = any(map(cues.cue_of, self.own_features))
        return Extraction() if built_in else None

    def feature_names(self, settings: Extraction) -> list[str]:
        """Known before any recording is opened."""
        if not self.has_recordings:
            return self.own_features
        attributes = attribute_names(settings.calculators)
        return [
            cues.feature_name(cue, attribute)
            for modality, columns in _SOURCES.items()
            if any(self.column(column).any() for column in columns)
            for cue in cues.VIEWS[modality]
            for attribute in attributes
        ]

    def features(
        self, names: list[str], extractor: Extractor
    ) -> tuple[pd.DataFrame, list[dict[str, str]]]:
        """The named features, and for each clip the reason for each cue that it lacks."""
        lacking: list[dict[str, str]] = [{} for _ in self.rows]
        if not self.has_recordings:
            return pd.DataFrame(self.table.numbers(names), columns=names, copy=False), lacking
        needed = {cues.MODALITY[cue] for name in names if (cue := cues.cue_of(name))}
        recordings = {m: self._recordings(m) for m in cues.MODALITIES if m in needed}
        found = extractor(each for listed in recordings.values() for each in listed if each)
        attributes = attribute_names(extractor.settings.calculators)
        blocks = [pd.DataFrame(index=range(len(self.rows)))]
        for modality, listed in recordings.items():
            columns = [cues.feature_name(c, a) for c in cues.VIEWS[modality] for a in attributes]
            values = np.full((len(listed), len(columns)), np.nan)
            for place, recording in enumerate(listed):
                if recording is None:
                    reason = f"no {' or '.join(_SOURCES[modality])} file"
                    lacking[place] |= dict.fromkeys(cues.VIEWS[modality], reason)
                    continue
                clip = found[recording]
                if clip.values.size:
                    values[place] = clip.values
                lacking[place] |= clip.lacking
            blocks.append(pd.DataFrame(values, columns=columns))
        return pd.concat(blocks, axis=1)[names], lacking

    def _file(self, cell: str) -> Path:
        return self.path.parent / portable(cell)

    def _recordings(self, modality: str) -> list[Recording | None]:
        choices = zip(*(self.column(column) for column in _SOURCES[modality]), strict=True)
        cells = [next(filter(None, choice), None) for choice in choices]
        return [
            Recording(modality, self._file(cell).resolve(), start, end) if cell else None
            for cell, (start, end) in zip(cells, self._spans(), strict=True)
        ]

    def _spans(self) -> list[list[float]]:
        spans = np.tile([0.0, math.inf], (len(self.rows), 1))
        for place, column in enumerate(("start", "end")):
            if column in self.table.cells:
                given = self.table.numbers([column])[:, 0]
                spans[:, place] = np.where(np.isnan(given), spans[:, place], given)
        for row, (start, end) in zip(self.rows, spans, strict=True):
            if not 0 <= start < end:
                cause = f"must be at least 0 and before `end`; got {start:g} and {end:g} seconds."
                raise self.table.error(row, "start", cause)
        return spans.tolist()

    def _check_ids(self) -> None:
        repeated = self.ids[self.ids.duplicated()]
        if len(repeated):
            first = self.rows[self.ids == repeated.iloc[0]][0]
            cause = f"{repeated.iloc[0]!r} is also the id of row {first}. Ids must be unique."
            raise self.table.error(repeated.index[0], "id", cause)

    def _check_files(self) -> None:
        if not self.has_recordings:
            return
        self._spans()
        for column in FILE_COLUMNS:
            cells = self.column(column)
            absent = [(r, cell) for r, cell in cells.items() if cell and not self._is_file(cell)]
            if absent:
                row, cell = absent[0]
                file = self._file(cell)
                beside = [p.name for p in file.parent.iterdir()] if file.parent.is_dir() else []
                others = len(absent) - 1
                more = f" {counted(others, 'other path')} in this column too." if others else ""
                cause = f"no such file: {file}.{nearest_hint(file.name, beside)}{more}"
                raise self.table.error(row, column, cause)

    def _is_file(self, cell: str) -> bool:
        try:
            return self._file(cell).is_file()
        except OSError:  # a name too long for the file system
            return False


def _matches(table: Table, asked: str, wanted: Sequence[str]) -> np.ndarray:
    names = list(table.cells.columns)
    column = find_name(asked, names) or find_name(META + asked, names)
    if column is None:
        plain = [name.removeprefix(META) for name in names if not cues.cue_of(name)]
        raise InputError(f"{table.path}: `where` names an {unknown('column', asked, plain)}")
    text = table.text(column)
    keys = text.map(name_key)
    keep = np.zeros(len(text), dtype=bool)
    for value in wanted:
        hits = (keys == name_key(value)).to_numpy()
        if not hits.any() and table.cells[column].dtype.kind in "iuf":
            hits = (table.cells[column] == pd.to_numeric(value, errors="coerce")).to_numpy()
        if not hits.any():
            present = [cell for cell in text.unique() if cell not in MISSING]
            raise InputError(
                f"{table.path}, column {column!r}: no row has {value!r}, which `where` asks for."
                f"{nearest_hint(value, present)} Values there: {listing(present)}."
            )
        keep |= hits
    return keep
