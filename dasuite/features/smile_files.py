"""Reading openSMILE's CSV and ARFF files, which have a row for each frame or for each clip."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.sweep import portable
from dasuite.features.extractor import Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

# The command-line tool writes the first five, and the Python package the rest.
_BOOKKEEPING = ("name", "frametime", "frameindex", "class", "label", "file", "start", "end")


def _table(path: Path) -> Table:
    return _read(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)  # One file may hold every clip.
def _read(path: Path, mtime: int) -> Table:
    return read_table(path, _BOOKKEEPING, lambda names: set(names) & {"name", "file"})


def columns(path: Path) -> list[str]:
    return [name for name in _table(path).cells if name not in _BOOKKEEPING]


def has_frames(path: Path) -> bool:
    return _times(_table(path)) is not None


def _times(table: Table) -> np.ndarray | None:
    """Return each row's time in seconds, or None if the rows are not frames."""
    if "frametime" in table.cells:
        times = table.numbers(["frametime"])[:, 0]
    elif "start" in table.cells:
        times = pd.to_timedelta(table.text("start"), errors="coerce").dt.total_seconds().to_numpy()
    else:
        return None
    return times if np.nanmax(times, initial=0) > np.nanmin(times, initial=np.inf) else None


def _clip_rows(table: Table, recording: Recording) -> np.ndarray:
    """Mask the rows with this clip's id or, in a file that holds one clip, all rows."""
    column = next((name for name in ("name", "file") if name in table.cells), None)
    if column is None or (names := table.text(column).str.strip("'")).nunique() == 1:
        return np.ones(len(table.cells), dtype=bool)
    stems = names.map({name: portable(name).stem for name in names.unique()})
    matches = ((names == recording.text) | (stems == recording.text)).to_numpy()
    if not matches.any():
        raise Unusable("the openSMILE file holds several clips, and none is named by this id")
    return matches


def _values(table: Table, names: Sequence[str]) -> np.ndarray:
    if absent := [name for name in names if name not in table.cells]:
        raise Unusable(f"the openSMILE file lacks {listing(absent, 2)}")
    return table.numbers(list(names))


def frames(recording: Recording, names: Sequence[str]) -> np.ndarray:
    table = _table(recording.path)
    if (times := _times(table)) is None:
        raise Unusable("the openSMILE file has a row a clip, and this view needs a row a frame")
    within = (times >= recording.start) & (times < recording.end)
    rows = _values(table, names)[_clip_rows(table, recording) & within]
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not len(rows):
        raise Unusable("no whole frame between `start` and `end`")
    return rows


def clip_values(recording: Recording, names: Sequence[str]) -> np.ndarray:
    table = _table(recording.path)
    if _times(table) is not None:
        raise Unusable("the openSMILE file has a row a frame, and this view needs a row a clip")
    if recording.start or np.isfinite(recording.end):
        raise Unusable("`start` and `end` cannot cut an openSMILE file that has a row a clip")
    # openSMILE appends to its output, so running it twice repeats a row, to rounding.
    rows = _values(table, names)[_clip_rows(table, recording)]
    if not np.allclose(rows, rows[-1], rtol=1e-3, atol=1e-6, equal_nan=True):
        raise Unusable(
            f"the openSMILE file has {len(rows)} different rows, and no name or time that says "
            "which is this clip's; if it is a whole corpus, use it as the corpus table"
        )
    return rows[-1]
