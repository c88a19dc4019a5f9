"""An OpenFace CSV file to the 31 visual cues, on one frame rate."""

import numpy as np

from dasuite.errors import InputError
from dasuite.features import cues
from dasuite.features.frames import Frames, Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

LONGEST_SECONDS = 24 * 3600

_BOOKKEEPING = ("timestamp", "success", "face_id")
_COLUMNS = {*_BOOKKEEPING, *(cue.lower() for cue in cues.VIEWS["visual"])}


def read_openface(recording: Recording, rate: float) -> Frames:
    try:
        table = read_table(
            recording.path,
            _COLUMNS,
            as_text=lambda names: (),
            only=lambda names: [name for name in names if name in _COLUMNS],
        )
        return _frames(table, recording, rate)
    except InputError as error:
        raise Unusable(str(error).removeprefix(str(recording.path)).strip(",:. ")) from error


def _frames(table: Table, recording: Recording, rate: float) -> Frames:
    if absent := [name for name in ("timestamp", "success") if name not in table.cells]:
        raise Unusable(f"not OpenFace output for a video: it has no {listing(absent)} column")
    rows = _sampled_rows(table, recording, rate)
    frames = Frames()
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
