"""An OpenFace CSV file to the 31 visual cues, on one frame rate."""

import functools
from pathlib import Path

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features import cues
from dasuite.features.frames import Reading, Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

LONGEST_SECONDS = 24 * 3600

_BOOKKEEPING = ("timestamp", "success", "face_id")
_COLUMNS = {*_BOOKKEEPING, *(cue.lower() for cue in cues.VIEWS["visual"])}


def read_openface(recording: Recording, settings: Extraction) -> Reading:
    table = _table(recording.path, recording.path.stat().st_mtime_ns)
    if absent := [name for name in ("timestamp", "success") if name not in table.cells]:
        raise Unusable(f"not OpenFace output for a video: it has no {listing(absent)} column")
    rows = _sampled_rows(table, recording, settings.face_rate)
    frames = Reading()
    for view in ("fau", "gaze", "pose"):
        names = cues.VIEWS[view]
        if absent := [cue for cue in names if cue.lower() not in table.cells]:
            what = f"{view} columns" if len(absent) == len(names) else listing(absent)
            frames.lacking |= dict.fromkeys(names, f"no {what}")
            continue
        block = table.numbers([cue.lower() for cue in names])[rows]
        block = block[~np.isnan(block).any(axis=1)]
        if len(block):
            frames.blocks[names] = block
        else:
            frames.lacking |= dict.fromkeys(names, f"its {view} columns are blank")
    return frames


@functools.lru_cache(maxsize=1)  # one interview may be cut into many clips
def _table(path: Path, version: int) -> Table:
    table = read_table(
        path, _COLUMNS, lambda _: (), only=lambda names: [n for n in names if n in _COLUMNS]
    )
    vectors, angles = list(cues.GAZE[:6]), list(cues.GAZE[6:])
    if set(vectors) <= set(table.cells) and angles[0] not in table.cells:
        # Versions before 1.0 wrote no angles. Later ones take them from the mean of the two eyes.
        gaze = table.numbers(vectors).reshape(-1, 2, 3).mean(axis=1)
        table.cells[angles] = np.arctan2(gaze[:, :2], -gaze[:, 2:])
    return table


def _sampled_rows(table: Table, recording: Recording, rate: float) -> np.ndarray:
    """For each tick of a clock at `rate`, the row of the nearest frame, if it was tracked.

    Interpolating would smooth slow videos more than fast ones, and bridge failed frames.
    """
    times, success = table.numbers(["timestamp", "success"]).T
    within = (times >= recording.start) & (times < recording.end)
    if not within.any():
        raise Unusable("no frames between `start` and `end`")
    tracked = within & (success == 1)
    if not tracked.any():
        raise Unusable("no face in any frame")
    if "face_id" in table.cells:
        faces = np.nan_to_num(table.numbers(["face_id"])[:, 0])
        ids, counts = np.unique(faces[tracked], return_counts=True)
        tracked &= faces == ids[counts.argmax()]
    clock = np.unique(times[within])
    if len(clock) == 1 and tracked.sum() > 1:
        raise Unusable("every frame has the same timestamp")
    if clock[-1] - clock[0] > LONGEST_SECONDS:
        raise Unusable("its timestamps span more than the limit of 24 hours")
    row_at = np.full(len(clock), -1)
    row_at[np.searchsorted(clock, times[tracked])] = np.flatnonzero(tracked)
    ticks = clock[0] + np.arange(int((clock[-1] - clock[0]) * rate + 1e-6) + 1) / rate
    # The nudge sends a tick that lies midway to the earlier frame, whatever the rounding.
    nearest = np.searchsorted((clock[:-1] + clock[1:]) / 2, ticks - 1e-6)
    # Some files leave failed frames out, so a tick far from any frame has none.
    reach = 0.75 * np.median(np.diff(clock)) if len(clock) > 1 else 1.0
    rows = row_at[nearest[np.abs(clock[nearest] - ticks) <= reach]]
    if not (rows >= 0).any():
        raise Unusable("the face was tracked too briefly")
    return rows[rows >= 0]
