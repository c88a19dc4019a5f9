"""The features that a corpus table's files and transcripts give."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import portable
from dasuite.errors import InputError
from dasuite.features import smile_files
from dasuite.features.clip import ClipFeatures
from dasuite.features.extractor import Extractor
from dasuite.features.frames import Recording
from dasuite.features.kinds import KINDS, kind_of
from dasuite.tables.read import Table
from dasuite.text import counted, nearest_hint, unknown

FILE_COLUMNS = ("audio", "video", "openface", "opensmile")
FRAMED_KINDS = {"mel": "mel", "face": "mediapipe"}


@dataclass(frozen=True)
class Recordings:
    table: Table
    ids: pd.Series

    @cached_property
    def filled(self) -> dict[str, pd.Series]:
        """The columns that name a file, or hold a transcript, on any row."""
        present = (name for name in (*FILE_COLUMNS, "transcript") if name in self.table.cells)
        return {name: cells for name in present if (cells := self.table.text(name)).any()}

    def tracker(self, settings: Extraction) -> str:
        """OpenFace files are the published route, so a table that has any is read from them."""
        usual = "openface" if "openface" in self.filled else "mediapipe"
        return usual if settings.tracker == "auto" else settings.tracker

    def feature_names(self, settings: Extraction, views: Collection[str]) -> list[str]:
        """What it gives unasked (cues, and openSMILE's columns), and what it can of `views`."""
        names = []
        wants_audio = not {"audio", "mfcc", "egemaps"}.isdisjoint(views)
        has_sound = wants_audio or bool(self.filled.keys() & {"audio", "video"})
        for name, kind in KINDS.items():
            if not self.filled.keys() & kind.columns:
                continue
            if name == self.tracker(settings) or (name == "audio" and has_sound):
                names += kind.cue_names(settings)
            if name == "opensmile":
                names += [f"opensmile.{own}" for own in self._opensmile_names(settings)]
            elif kind.view in views:
                names += kind.view_names(settings)
        return names

    def features(
        self, names: Sequence[str], extractor: Extractor
    ) -> tuple[pd.DataFrame, list[dict[str, str]]]:
        """The named features, and for each clip the reason for each part that it lacks."""
        settings = extractor.settings
        by_kind = {kind: self.of(kind, settings) for kind in dict.fromkeys(map(kind_of, names))}
        found = extractor(each for listed in by_kind.values() for each in listed if each)
        lacking: list[dict[str, str]] = [{} for _ in self.ids]
        blocks = []
        for name, listed in by_kind.items():
            kind = KINDS[name]
            columns = kind.cue_names(settings) + kind.view_names(settings)
            columns += [f"{name}.{own}" for own in next(filter(None, listed)).names]
            usual = " or ".join(kind.columns[:2])
            absent = ClipFeatures.without(name, f"no {usual}{' file' * (name != 'text')}")
            values = np.full((len(listed), len(columns)), np.nan)
            for place, recording in enumerate(listed):
                clip = found[recording] if recording else absent
                if clip.values.size:
                    values[place] = clip.values
                lacking[place] |= clip.lacking
            blocks.append(pd.DataFrame(values, columns=columns))
        return pd.concat(blocks, axis=1)[list(names)], lacking

    def of(self, kind: str, settings: Extraction) -> list[Recording | None]:
        """For each clip, what this kind of features comes from."""
        if kind == "text":
            transcripts = self.filled["transcript"]
            return [Recording(kind, self.table.path, text=t) if t else None for t in transcripts]
        names = tuple(self._opensmile_names(settings)) if kind == "opensmile" else ()
        columns = [column for column in KINDS[kind].columns if column in self.filled]
        found: list[Recording | None] = []
        for (row, clip), (start, end) in zip(self.ids.items(), self._spans, strict=True):
            if column := next((name for name in columns if self.filled[name][row]), None):
                path = self._file(self.filled[column][row]).resolve()
                text = clip if column == "opensmile" else ""
                found.append(Recording(kind, path, start, end, column, text, names))
            else:
                found.append(None)
        return found

    def behind(self, view: str, settings: Extraction) -> list[Recording | None]:
        """For each clip, where the frames of `mel` or `face` come from."""
        if view not in FRAMED_KINDS:
            raise InputError(unknown("view of frames", view, FRAMED_KINDS))
        columns = KINDS[FRAMED_KINDS[view]].columns
        if not self.filled.keys() & columns:
            raise InputError(
                f"{self.table.path}: the frames of `{view}` need files under "
                f"`{'` or `'.join(columns)}`. A table of features holds only their means, for "
                "`encoder: dense`."
            )
        return self.of(FRAMED_KINDS[view], settings)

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

    def _opensmile_names(self, settings: Extraction) -> list[str]:
        """The first file that can be read says what all should hold."""
        faults = []
        for cell in filter(None, self.filled["opensmile"]):
            try:
                return smile_files.own_names(self._file(cell), settings)
            except InputError as fault:
                faults.append(fault)
        raise faults[0]

    @cached_property
    def _spans(self) -> list[list[float]]:
        spans = np.tile([0.0, math.inf], (len(self.ids), 1))
        for place, column in enumerate(("start", "end")):
            if column in self.table.cells:
                given = self.table.numbers([column])[:, 0]
                spans[:, place] = np.where(np.isnan(given), spans[:, place], given)
        return spans.tolist()

    def _file(self, cell: str) -> Path:
        return self.table.path.parent / portable(cell)

    def _is_file(self, cell: str) -> bool:
        try:
            return self._file(cell).is_file()
        except OSError:  # a name too long for the file system
            return False
