"""CSV and ARFF files that openSMILE wrote, with a row a frame or a row a clip."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import portable
from dasuite.features import cues
from dasuite.features.attributes import attribute_names, summarise
from dasuite.features.frames import Reading, Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

# The command-line tool writes the first five, and the Python package the rest.
_BOOKKEEPING = ("name", "frametime", "frameindex", "class", "label", "file", "start", "end")


def _table(path: Path) -> Table:
    return _read(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)  # one file may hold every clip
def _read(path: Path, version: int) -> Table:
    return read_table(path, _BOOKKEEPING, lambda names: set(names) & {"name", "file"})


def _columns(table: Table) -> list[str]:
    return [name for name in table.cells if name not in _BOOKKEEPING]


def _times(table: Table) -> np.ndarray | None:
    """Each row's time in seconds, where the rows are frames."""
    if "frametime" in table.cells:
        times = table.numbers(["frametime"])[:, 0]
    elif "start" in table.cells:
        times = pd.to_timedelta(table.text("start"), errors="coerce").dt.total_seconds().to_numpy()
    else:
        return None
    return times if np.nanmax(times, initial=0) > np.nanmin(times, initial=np.inf) else None


def _own_rows(table: Table, recording: Recording) -> np.ndarray:
    """Every row or, in a file that names several clips, those with this clip's id."""
    column = next((name for name in ("name", "file") if name in table.cells), None)
    if column is None or (names := table.text(column).str.strip("'")).nunique() == 1:
        return np.ones(len(table.cells), dtype=bool)
    stems = names.map({name: portable(name).stem for name in names.unique()})
    own = ((names == recording.text) | (stems == recording.text)).to_numpy()
    if not own.any():
        raise Unusable("the openSMILE file holds several clips, and none is named by this id")
    return own


def _values(table: Table, names: Sequence[str]) -> np.ndarray:
    if absent := [name for name in names if name not in table.cells]:
        raise Unusable(f"the openSMILE file lacks {listing(absent, 2)}")
    return table.numbers(list(names))


def _frames(recording: Recording, names: Sequence[str]) -> np.ndarray:
    table = _table(recording.path)
    if (times := _times(table)) is None:
        raise Unusable("the openSMILE file has a row a clip, and this view needs a row a frame")
    within = (times >= recording.start) & (times < recording.end)
    frames = _values(table, names)[_own_rows(table, recording) & within]
    frames = frames[~np.isnan(frames).any(axis=1)]
    if not len(frames):
        raise Unusable("no whole frame between `start` and `end`")
    return frames


def clip_values(recording: Recording, names: Sequence[str]) -> np.ndarray:
    table = _table(recording.path)
    if _times(table) is not None:
        raise Unusable("the openSMILE file has a row a frame, and this view needs a row a clip")
    if recording.start or np.isfinite(recording.end):
        raise Unusable("`start` and `end` cannot cut an openSMILE file that has a row a clip")
    # openSMILE appends to its output, so running it twice repeats a row, to rounding.
    rows = _values(table, names)[_own_rows(table, recording)]
    if not np.allclose(rows, rows[-1], rtol=1e-3, atol=1e-6, equal_nan=True):
        raise Unusable(
            f"the openSMILE file has {len(rows)} different rows, and no name or time that says "
            "which is this clip's; if it is a whole corpus, use it as the corpus table"
        )
    return rows[-1]


def read_cues(recording: Recording) -> Reading:
    """Those of the audio cues that the file has."""
    found = _columns(_table(recording.path))
    present = tuple(cue for cue in cues.VIEWS["audio"] if cue in found)
    frames = _frames(recording, present)
    absent = [cue for cue in cues.VIEWS["audio"] if cue not in found]
    lacking = dict.fromkeys(absent, f"the openSMILE file lacks {listing(absent, 2)}")
    return Reading({present: frames} if present else {}, lacking)


def own_names(path: Path, settings: Extraction) -> list[str]:
    """The `opensmile` view: a clip's row as it is, or the attributes of each column of frames."""
    columns = _columns(_table(path))
    if _times(_table(path)) is None:
        return columns
    return [
        f"{column}__{name}" for column in columns for name in attribute_names(settings.calculators)
    ]


def read_own(recording: Recording, settings: Extraction) -> Reading:
    columns = list(dict.fromkeys(name.partition("__")[0] for name in recording.names))
    if "__" not in recording.names[0]:
        return Reading(vector=clip_values(recording, columns))
    return Reading(vector=summarise(_frames(recording, columns), settings.calculators)[1].ravel())
