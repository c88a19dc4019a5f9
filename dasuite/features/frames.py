"""What a reader takes and gives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

FEWEST_FRAMES = 3  # with fewer, a face's deviations and changes would be zeros, not data


class Unusable(Exception):
    """A recording gives no features. The message is the reason that the user sees."""


@dataclass(frozen=True)
class Recording:
    """What one `kind` of a clip's features comes from: the part of a file, in seconds.

    `column` is the table's column that named the file. `text` is a transcript, or the clip's id
    where a file holds many clips. `names` are the features wanted of a file that names its own.
    """

    kind: str
    path: Path
    start: float = 0.0
    end: float = float("inf")
    column: str = ""
    text: str = ""
    names: tuple[str, ...] = ()


@dataclass
class Reading:
    """`blocks` of frames × cues, keyed by their cues, are still to be summarised, and `vector` is
    not. `lacking` says why any cue is absent. `sequences` are kept whole, for `mel` and `face`."""

    blocks: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
    vector: np.ndarray = field(default_factory=lambda: np.empty(0))
    sequences: dict[str, np.ndarray] = field(default_factory=dict)


def mean_and_deviation(frames: np.ndarray) -> np.ndarray:
    """For each column, its mean and then its deviation."""
    return np.column_stack(
        [frames.mean(axis=0, dtype=float), frames.std(axis=0, dtype=float)]
    ).ravel()
