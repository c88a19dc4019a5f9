"""What a reader takes and gives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


class Unusable(Exception):
    """A recording gives no cues. The message is the reason that the user sees."""


@dataclass(frozen=True)
class Recording:
    """The part of a file, in seconds, that gives one modality of a clip."""

    modality: str
    path: Path
    start: float = 0.0
    end: float = float("inf")


@dataclass
class Frames:
    """Blocks of frames × cues, keyed by their cues, and why any other cue is absent."""

    blocks: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
