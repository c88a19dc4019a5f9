"""Extracting one recording, which is the job that a worker runs."""

import io
import socket
from dataclasses import dataclass, field

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features.attributes import attribute_names, summarise
from dasuite.features.extractor import Extractor, Reading, Recording, Unreadable, Unusable


@dataclass(frozen=True)
class ClipFeatures:
    """What extraction gives for one clip.

    Attributes
    ----------
    values : ndarray
        The attributes of the extractor's cues, and then its named features. Those of a cue that
        the clip lacks are NaN, and the array is empty if it lacks everything.
    lacking : dict
        For each absent cue or view, the reason.
    sequences : bytes
        The clip's frames, as an .npz file.
    cacheable : bool
        False after a failure that might not recur.
    """

    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    lacking: dict[str, str] = field(default_factory=dict)
    sequences: bytes = b""
    cacheable: bool = True

    @classmethod
    def without(cls, extractor: Extractor, reason: str, cacheable: bool = True) -> "ClipFeatures":
        parts = (*extractor.cues, extractor.name)
        return cls(lacking=dict.fromkeys(parts, reason), cacheable=cacheable)


def clip_features(recording: Recording, settings: Extraction) -> ClipFeatures:
    """Extract one clip. A failure is returned as its reason, so that the other clips go on."""
    extractor = recording.extractor
    if not recording.path.exists():
        raise InputError(
            f"{recording.path}: a worker on {socket.gethostname()} cannot find it. On a cluster, "
            "every worker must see the recordings under the same paths as the driver."
        )
    try:
        reading = extractor.extract(recording, settings)
        if not isinstance(reading, Reading):
            reading = Reading(vector=np.asarray(reading, float))
        return _summarised(reading, extractor, settings)
    except (Unusable, InputError) as reason:
        cause = str(reason).removeprefix(str(recording.path)).strip(",:. ")
        return ClipFeatures.without(extractor, cause, cacheable=not isinstance(reason, Unreadable))
    except Exception as error:
        return ClipFeatures.without(extractor, f"{type(error).__name__}: {error}", cacheable=False)


def _summarised(reading: Reading, extractor: Extractor, settings: Extraction) -> ClipFeatures:
    if reading.vector.shape != (width := len(extractor.feature_names(settings)),):
        raise ValueError(f"{extractor.name} names {width} features but gave {reading.vector.shape}")
    if np.isinf(reading.vector).any():
        raise Unusable("some of its features are infinite")
    if not all(np.isfinite(block).all() for block in reading.blocks.values()):
        raise Unusable("some of its frames are not numbers")
    by_cue: dict[str, np.ndarray] = {}
    for names, block in reading.blocks.items():
        by_cue |= zip(names, summarise(block, settings.calculators)[1], strict=True)
    absent = np.full(len(attribute_names(settings.calculators)), np.nan)
    rows = [by_cue.get(cue, absent) for cue in extractor.cues]
    packed = io.BytesIO()
    if reading.sequences:
        np.savez(packed, allow_pickle=False, **reading.sequences)
    return ClipFeatures(np.concatenate([*rows, reading.vector]), reading.lacking, packed.getvalue())
