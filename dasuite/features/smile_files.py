"""Reading openSMILE's CSV and ARFF files, with a row for each frame, segment or clip."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.sweep import portable
from dasuite.features.extractor import FEWEST_FRAMES, Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

# The command-line tool writes the first five, and the Python package the rest.
_BOOKKEEPING = ("name", "frametime", "frameindex", "class", "label", "file", "start", "end")
_LONGEST_FRAME_SECONDS = 0.1
_SAME_SECONDS = 0.011  # Tables round their times, and openSMILE steps by 10 ms.


@dataclass(frozen=True)
class _File:
    """A file's cells, its rows' positions by name, and their times, which may be NaN."""

    table: Table
    rows_by_name: dict[str, np.ndarray]
    starts: np.ndarray
    ends: np.ndarray

    @functools.cached_property
    def names_by_stem(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.rows_by_name:
            names[portable(name).stem].append(name)
        return names


def _file(path: Path) -> _File:
    return _read(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)  # One file may hold every clip.
def _read(path: Path, mtime: int) -> _File:
    table = read_table(path, _BOOKKEEPING, lambda names: set(names) & {"name", "file"})

    def first_of(*names: str) -> str | None:
        return next((name for name in names if name in table.cells), None)

    column = first_of("name", "file")
    names = table.text(column).str.strip("'") if column else pd.Series("", table.cells.index)
    starts, ends = (
        table.seconds(name) if name else np.full(len(names), np.nan)
        for name in (first_of("frametime", "start"), first_of("end"))
    )
    return _File(table, names.groupby(names).indices, starts, ends)


def columns(path: Path) -> list[str]:
    return [name for name in _file(path).table.cells if name not in _BOOKKEEPING]


def has_frames(recording: Recording) -> bool:
    """Whether the clip is a series of rows, and not one row of functionals."""
    file = _file(recording.path)
    try:
        rows = _named_rows(file, recording)
    except Unusable:
        rows = next(iter(file.rows_by_name.values()))
    if not _are_timed(file, rows):
        return False
    if _are_short(file, rows):
        return True
    # Long rows are the clips' own segments, unless several of them make up this clip.
    after, before = recording.start - _SAME_SECONDS, recording.end + _SAME_SECONDS
    return bool(((file.starts[rows] >= after) & (file.ends[rows] <= before)).sum() >= FEWEST_FRAMES)


def _are_timed(file: _File, rows: np.ndarray) -> bool:
    return pd.Series(file.starts[rows]).nunique() > 1


def _are_short(file: _File, rows: np.ndarray) -> bool:
    """Rows without an end are short too, since only the Python package writes segments."""
    return not pd.Series(file.ends[rows] - file.starts[rows]).median() > _LONGEST_FRAME_SECONDS


def _named_rows(file: _File, recording: Recording) -> np.ndarray:
    """The rows named after the clip's id or its sound or, in a file with one name, all rows."""
    if len(file.rows_by_name) == 1:
        return next(iter(file.rows_by_name.values()))
    for wanted in filter(None, (recording.text, recording.sound)):
        if wanted in file.rows_by_name:
            return file.rows_by_name[wanted]
        stem = portable(wanted).stem if wanted == recording.sound else wanted
        alike = file.names_by_stem.get(stem, ())
        likeness = {name: _shared_folders(name, recording.sound) for name in alike}
        best = [name for name in likeness if likeness[name] == max(likeness.values())]
        if len(best) == 1:
            return file.rows_by_name[best[0]]
        if best:
            raise Unusable(f"the openSMILE file has several clips of its name: {listing(best, 2)}")
    raise Unusable("the openSMILE file holds several clips, and none is named by this id or sound")


def _shared_folders(one: str, other: str) -> int:
    """Count the last folders that two paths share, since the first differ between machines."""
    folders = (reversed(portable(path).parent.parts) for path in (one, other))
    return len(list(itertools.takewhile(bool, map(str.__eq__, *folders))))


def _values(file: _File, rows: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if absent := [name for name in names if name not in file.table.cells]:
        raise Unusable(f"the openSMILE file lacks {listing(absent, 2)}")
    return replace(file.table, cells=file.table.cells.iloc[rows]).numbers(list(names))


def frames(recording: Recording, names: Sequence[str]) -> np.ndarray:
    file = _file(recording.path)
    if not _are_timed(file, rows := _named_rows(file, recording)):
        raise Unusable("the openSMILE file has a row a clip, and this view needs a row a frame")
    within = (file.starts[rows] >= recording.start) & (file.starts[rows] < recording.end)
    values = _values(file, rows[within], names)
    values = values[~np.isnan(values).any(axis=1)]
    if not len(values):
        raise Unusable("no whole frame between `start` and `end`")
    return values


def clip_values(recording: Recording, names: Sequence[str]) -> np.ndarray:
    file = _file(recording.path)
    rows = _named_rows(file, recording)
    if (are_timed := _are_timed(file, rows)) and _are_short(file, rows):
        raise Unusable("the openSMILE file has a row a frame, and this view needs a row a clip")
    if are_timed or recording.start or np.isfinite(recording.end):
        rows = _segment(file, rows, recording)
    # openSMILE appends to its output, so running it twice repeats a row, to rounding.
    values = _values(file, rows, names)
    if not np.allclose(values, values[-1], rtol=1e-3, atol=1e-6, equal_nan=True):
        raise Unusable(
            f"the openSMILE file has {len(rows)} different rows, and no name or time that says "
            "which is this clip's; if it is a whole corpus, use it as the corpus table"
        )
    return values[-1]


def _segment(file: _File, rows: np.ndarray, recording: Recording) -> np.ndarray:
    """The rows with the clip's own `start` and `end`. A blank end is that of the last segment."""
    starts, ends = file.starts[rows], np.nan_to_num(file.ends[rows], nan=np.inf)
    end = ends.max() if np.isinf(recording.end) else recording.end
    matches = np.isclose(starts, recording.start, 0, _SAME_SECONDS)
    matches &= np.isclose(ends, end, 0, _SAME_SECONDS)
    if not matches.any():
        raise Unusable(
            "no row of the openSMILE file has the clip's `start` and `end`, and functionals "
            "cannot be cut or joined"
        )
    return rows[matches]
