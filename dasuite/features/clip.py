"""One recording to one clip vector. This is what a worker runs."""

from dataclasses import dataclass, field

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features.attributes import summarise
from dasuite.features.cues import VIEWS
from dasuite.features.frames import Frames, Recording, Unusable


@dataclass(frozen=True)
class ClipFeatures:
    """`values` is the modality's cues × `attributes`, with NaN for the cues that are `lacking`."""

    attributes: list[str] = field(default_factory=list)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    lacking: dict[str, str] = field(default_factory=dict)

    @classmethod
    def without(cls, modality: str, reason: str) -> "ClipFeatures":
        return cls(lacking=dict.fromkeys(VIEWS[modality], reason))


def clip_features(recording: Recording, settings: Extraction) -> ClipFeatures:
    try:
        frames = _read(recording, settings)
    except Unusable as reason:
        return ClipFeatures.without(recording.modality, str(reason))
    attributes: list[str] = []
    by_cue: dict[str, np.ndarray] = {}
    for names, block in frames.blocks.items():
        attributes, values = summarise(block, settings.calculators)
        by_cue |= zip(names, values, strict=True)
    absent = np.full(len(attributes), np.nan)
    rows = [by_cue.get(cue, absent) for cue in VIEWS[recording.modality]]
    return ClipFeatures(attributes, np.concatenate(rows), frames.lacking)


def _read(recording: Recording, settings: Extraction) -> Frames:
    if recording.modality == "audio":
        from dasuite.features.sound import read_sound

        return read_sound(recording)
    from dasuite.features.openface import read_openface

    return read_openface(recording, settings.face_rate)
