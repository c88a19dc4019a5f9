"""The features that a corpus table's files and transcripts give."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import portable
from dasuite.corpora.headers import RenamedTable
from dasuite.errors import InputError
from dasuite.features.bandwidth import usual_bandwidth
from dasuite.features.batch import BatchExtractor
from dasuite.features.clip import ClipFeatures
from dasuite.features.extractor import TRANSCRIPT, Extractor, Recording
from dasuite.features.views import EXTRACTORS, FILE_COLUMNS, extractor_of
from dasuite.tables.read import Table
from dasuite.text import counted, nearest_hint, unknown


def named_files(path: Path) -> Iterator[Path]:
    """The files that a table names in any column, since `columns:` can make any a file column."""
    table = RenamedTable.read(path, {}, None)
    for column in table.cells.select_dtypes(exclude="number"):
        cells = table.text(column).drop_duplicates()
        pattern = "." if column in FILE_COLUMNS else r"\.\d?[A-Za-z]\w*$"
        yield from (path.parent / portable(cell) for cell in cells[cells.str.contains(pattern)])


@dataclass(frozen=True)
class Recordings:
    """The files and transcripts of a table's clips."""

    table: Table
    ids: pd.Series

    @cached_property
    def filled(self) -> dict[str, pd.Series]:
        """The columns that name a file, or hold a transcript, on any row."""
        present = (name for name in (*FILE_COLUMNS, TRANSCRIPT) if name in self.table.cells)
        return {name: cells for name in present if (cells := self.table.text(name)).any()}

    @cached_property
    def extractors(self) -> dict[str, Extractor]:
        """The extractors that can read one of the filled columns."""
        return {
            name: extractor.for_recordings(filter(None, self._inputs(extractor)))
            for name, extractor in EXTRACTORS.items()
            if self.filled.keys() & extractor.columns
        }

    @cached_property
    def bandwidth(self) -> float:
        """How high the clips' sound reaches, in kHz. Without any, it is taken to be full."""
        clips = self._inputs(EXTRACTORS["mel"])
        return usual_bandwidth([recording for recording in clips if recording])

    def feature_names(self, settings: Extraction, views: Collection[str]) -> list[str]:
        """The features that it gives by default, and those of `views` that it can give."""
        extractors = self.extractors.values()
        return [name for each in extractors for name in each.offered(self.filled, views, settings)]

    def features(
        self, names: Sequence[str], batch: BatchExtractor
    ) -> tuple[pd.DataFrame, list[dict[str, str]]]:
        """The named features, and for each clip the reason for each part that it lacks."""
        views = dict.fromkeys(extractor_of(name).name for name in names)
        inputs = {view: list(self._inputs(self.extractors[view])) for view in views}
        found = batch(each for recordings in inputs.values() for each in recordings if each)
        lacking: list[dict[str, str]] = [{} for _ in self.ids]
        blocks, settings = [], batch.settings
        for view, recordings in inputs.items():
            extractor = self.extractors[view]
            columns = extractor.cue_features(settings) + extractor.named_features(settings)
            usual = " or ".join(extractor.columns[:2])
            reason = f"no {usual}" if usual == TRANSCRIPT else f"no {usual} file"
            values = np.full((len(recordings), len(columns)), np.nan)
            for index, recording in enumerate(recordings):
                clip = found[recording] if recording else ClipFeatures.without(extractor, reason)
                if clip.values.size:
                    values[index] = clip.values
                lacking[index] |= clip.lacking
            blocks.append(pd.DataFrame(values, columns=columns))
        return pd.concat(blocks, axis=1)[list(names)], lacking

    def behind(self, view: str, settings: Extraction) -> list[Recording | None]:
        """For each clip, the recording that gives the frames of `view`."""
        framed = [name for name, extractor in EXTRACTORS.items() if extractor.has_frames]
        if view not in framed:
            raise InputError(unknown("view of frames", view, framed))
        if view not in self.extractors:
            raise InputError(
                f"{self.table.path}: the frames of `{view}` need files under "
                f"`{'` or `'.join(EXTRACTORS[view].columns)}`. A table of features holds only "
                "their means, for `encoder: dense`."
            )
        return list(self._inputs(self.extractors[view]))

    def files(self) -> Iterator[Path]:
        return self._files(FILE_COLUMNS)

    def check(self) -> None:
        """Refuse a path that does not exist, or a `start` that is not before its `end`."""
        for column in FILE_COLUMNS:
            cells = self.filled.get(column, {}).items()
            absent = [(row, cell) for row, cell in cells if cell and not self._is_file(cell)]
            if absent:
                row, file = absent[0][0], self._file(absent[0][1])
                beside = [p.name for p in file.parent.iterdir()] if file.parent.is_dir() else []
                others = len(absent) - 1
                more = f" {counted(others, 'other path')} in this column too." if others else ""
                cause = f"no such file: {file}.{nearest_hint(file.name, beside)}{more}"
                raise self.table.error(row, column, cause)
        for row, (start, end) in zip(self.ids.index, self._spans, strict=True):
            if not 0 <= start < end:
                cause = f"must be at least 0 and before `end`; got {start:g} and {end:g} seconds."
                raise self.table.error(row, "start", cause)

    def _inputs(self, extractor: Extractor) -> Iterator[Recording | None]:
        """For each clip, the first of the extractor's columns that its row fills."""
        columns = [column for column in extractor.columns if column in self.filled]
        for index, (row, clip) in enumerate(self.ids.items()):
            column = next((name for name in columns if self.filled[name][row]), None)
            if column is None:
                yield None
            elif column == TRANSCRIPT:
                yield Recording(extractor, column=column, text=self.filled[column][row])
            else:
                path = self._file(self.filled[column][row]).resolve()
                start, end = self._spans[index]
                if column != "opensmile":
                    yield Recording(extractor, path, start, end, column)
                    continue
                # A file in this column may hold many clips, named by their ids or their sound.
                sounds = (
                    self.filled[name][row] for name in ("audio", "video") if name in self.filled
                )
                sound = next(filter(None, sounds), "")
                yield Recording(extractor, path, start, end, column, clip, sound)

    def _files(self, columns: Sequence[str]) -> Iterator[Path]:
        cells = (self.filled.get(column, ()) for column in columns if column != TRANSCRIPT)
        return (self._file(cell) for column in cells for cell in column if cell)

    @cached_property
    def _spans(self) -> list[list[float]]:
        spans = np.tile([0.0, math.inf], (len(self.ids), 1))
        for side, column in enumerate(("start", "end")):
            if column in self.table.cells:
                given = self.table.seconds(column)
                spans[:, side] = np.where(np.isnan(given), spans[:, side], given)
        return spans.tolist()

    def _file(self, cell: str) -> Path:
        return self.table.path.parent / portable(cell)

    def _is_file(self, cell: str) -> bool:
        try:
            return self._file(cell).is_file()
        except OSError:  # The name is too long for the file system.
            return False
