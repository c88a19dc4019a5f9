"""One recording to one clip vector. This is what a worker runs."""

import io
import socket
from dataclasses import dataclass, field

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features.attributes import attribute_names, summarise
from dasuite.features.frames import Reading, Recording, Unusable
from dasuite.features.kinds import KINDS


@dataclass(frozen=True)
class ClipFeatures:
    """`values` follow the kind's names, with NaN for the parts that are `lacking`, or are empty.

    `sequences` is an .npz file. A result that is not `lasting` is not cached.
    """

    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    lacking: dict[str, str] = field(default_factory=dict)
    sequences: bytes = b""
    lasting: bool = True

    @classmethod
    def without(cls, kind: str, reason: str, lasting: bool = True) -> "ClipFeatures":
        parts = filter(None, (*KINDS[kind].cues, KINDS[kind].view))
        return cls(lacking=dict.fromkeys(parts, reason), lasting=lasting)


def clip_features(recording: Recording, settings: Extraction) -> ClipFeatures:
    """Whatever goes wrong with one clip is its reason, and costs the others nothing."""
    if recording.kind != "text" and not recording.path.exists():
        raise InputError(
            f"{recording.path}: a worker on {socket.gethostname()} cannot find it. On a cluster, "
            "every worker must see the recordings under the same paths as the driver."
        )
    try:
        return _summarised(KINDS[recording.kind].read(recording, settings), recording, settings)
    except (Unusable, InputError) as reason:
        cause = str(reason).removeprefix(str(recording.path)).strip(",:. ")
        return ClipFeatures.without(recording.kind, cause)
    except Exception as error:
        return ClipFeatures.without(recording.kind, f"{type(error).__name__}: {error}", False)


def _summarised(reading: Reading, recording: Recording, settings: Extraction) -> ClipFeatures:
    if not all(np.isfinite(block).all() for block in reading.blocks.values()):
        raise Unusable("some of its frames are not numbers")
    by_cue: dict[str, np.ndarray] = {}
    for names, block in reading.blocks.items():
        by_cue |= zip(names, summarise(block, settings.calculators)[1], strict=True)
    absent = np.full(len(attribute_names(settings.calculators)), np.nan)
    rows = [by_cue.get(cue, absent) for cue in KINDS[recording.kind].cues]
    packed = io.BytesIO()
    if reading.sequences:
        np.savez(packed, allow_pickle=False, **reading.sequences)
    return ClipFeatures(np.concatenate([*rows, reading.vector]), reading.lacking, packed.getvalue())
