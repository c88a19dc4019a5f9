"""The views `visual`, `fau`, `gaze` and `pose`: the 31 cues of an OpenFace file, at one rate."""

import functools
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features.cues import GAZE, VIEWS
from dasuite.features.extractor import FEWEST_FRAMES, Extractor, Reading, Recording, Unusable
from dasuite.tables.read import Table, read_table
from dasuite.text import listing

LONGEST_SECONDS = 24 * 3600
FASTEST_RATE = 600  # OpenFace mistakes some containers' 1,000 Hz clock for the frame rate.

_BOOKKEEPING = ("timestamp", "success", "face_id")
_MISSPELT = {"gaze_2_z": "gaze_1_z"}  # Early versions wrote this header.
_COLUMNS = {*_BOOKKEEPING, *_MISSPELT, *(cue.lower() for cue in VIEWS["visual"])}
_NOT_FINITE = r"(?i)[-+]?(nan(\(\w*\))?|inf(inity)?|1[.,]#\w+)"  # C++ prints such values so.


class OpenFace(Extractor):
    name = tracker = "openface"
    revision = 1
    columns = ("openface",)
    packages = ("tsfresh",)
    depends_on = ("calculators", "face_rate")
    cues = VIEWS["visual"]

    def offered(
        self, filled: Collection[str], asked: Collection[str], settings: Extraction
    ) -> list[str]:
        return self.cue_features(settings) if settings.tracker in ("auto", self.tracker) else []

    def extract(self, recording: Recording, settings: Extraction) -> Reading:
        columns = _columns(recording.path, recording.path.stat().st_mtime_ns)
        if absent := [name for name in ("timestamp", "success") if name not in columns]:
            raise Unusable(f"not OpenFace output for a video: it has no {listing(absent)} column")
        rows = _sampled_rows(columns, recording, settings.face_rate)
        reading = Reading()
        for view in ("fau", "gaze", "pose"):
            names = VIEWS[view]
            if absent := [cue for cue in names if cue.lower() not in columns]:
                what = f"{view} columns" if len(absent) == len(names) else listing(absent)
                reading.lacking |= dict.fromkeys(names, f"no {what}")
                continue
            block = np.column_stack([columns[cue.lower()][rows] for cue in names])
            block = block[~np.isnan(block).any(axis=1)]
            if len(block):
                reading.blocks[names] = block
            else:
                reading.lacking |= dict.fromkeys(names, f"its {view} columns are blank")
        return reading


@functools.lru_cache(maxsize=1)  # One interview may be cut into many clips.
def _columns(path: Path, mtime: int) -> dict[str, np.ndarray]:
    table = read_table(
        path, _COLUMNS, lambda _: (), only=lambda names: [n for n in names if n in _COLUMNS]
    )
    names = list(table.cells.columns)
    values = _blanked(table).numbers(names).T
    columns = {_MISSPELT.get(name, name): own for name, own in zip(names, values, strict=True)}
    vectors, angles = GAZE[:6], GAZE[6:]
    if columns.keys() >= set(vectors) and angles[0] not in columns:
        # Versions before 1.0 wrote no angles. Later ones take them from the mean of the two eyes.
        gaze = np.reshape([columns[name] for name in vectors], (2, 3, -1)).mean(axis=0)
        columns |= zip(angles, np.arctan2(gaze[:2], -gaze[2]), strict=True)
    return columns


def _blanked(table: Table) -> Table:
    """Blank the cells of failed frames, which may hold anything, and values that are not finite."""
    cells = table.cells.replace([np.inf, -np.inf], np.nan)
    for name in cells.select_dtypes(exclude="number"):
        cells[name] = cells[name].mask(table.text(name).str.fullmatch(_NOT_FINITE))
    if "success" in cells:
        failed = replace(table, cells=cells).numbers(["success"])[:, 0] != 1
        cells.loc[failed, cells.columns.difference(["timestamp", "success"])] = np.nan
    return replace(table, cells=cells)


def _sampled_rows(columns: dict[str, np.ndarray], recording: Recording, rate: float) -> np.ndarray:
    """Return the row of the frame nearest to each tick of a clock at `rate`, if it was tracked.

    Interpolating would smooth slow videos more than fast ones, and bridge failed frames.
    """
    times, success = columns["timestamp"], columns["success"]
    within = (times >= recording.start) & (times < recording.end)
    if not within.any():
        raise Unusable("no frames between `start` and `end`")
    tracked = within & (success == 1)
    if not tracked.any():
        raise Unusable("no face in any frame")
    if "face_id" in columns:
        faces = np.nan_to_num(columns["face_id"])
        ids, counts = np.unique(faces[tracked], return_counts=True)
        tracked &= faces == ids[counts.argmax()]
    clock = np.unique(times[within])
    if len(clock) == 1 and tracked.sum() > 1:
        raise Unusable("every frame has the same timestamp")
    if clock[-1] - clock[0] > LONGEST_SECONDS:
        raise Unusable("its timestamps span more than the limit of 24 hours")
    period = np.median(np.diff(clock)) if len(clock) > 1 else 1.0
    if period < 1 / FASTEST_RATE:
        raise Unusable(
            f"it lacks real timestamps: they give {1 / period:.0f} frames a second. Set them to "
            "the frame number divided by the video's frame rate"
        )
    row_at = np.full(len(clock), -1)
    row_at[np.searchsorted(clock, times[tracked])] = np.flatnonzero(tracked)
    ticks = clock[0] + np.arange(int((clock[-1] - clock[0]) * rate + 1e-6) + 1) / rate
    # The nudge sends a tick that lies midway to the earlier frame, whatever the rounding.
    nearest = np.searchsorted((clock[:-1] + clock[1:]) / 2, ticks - 1e-6)
    # Some files leave failed frames out, so a tick far from any frame has none.
    rows = row_at[nearest[np.abs(clock[nearest] - ticks) <= 0.75 * period]]
    if (rows >= 0).sum() < FEWEST_FRAMES:
        raise Unusable("the face was tracked too briefly")
    return rows[rows >= 0]
