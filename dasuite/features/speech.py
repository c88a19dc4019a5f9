"""The 58 audio cues and the IS09 set, by openSMILE."""

import functools
import warnings
from pathlib import Path

import numpy as np
import opensmile

from dasuite.config.extraction import Extraction
from dasuite.features import cues, smile_files
from dasuite.features.frames import Reading, Recording
from dasuite.features.kinds import IS09
from dasuite.features.sound import FULL_SCALE, RATE, decode

PIECE_SECONDS = 120
_OVERLAP_SECONDS = 2
_HOP = RATE // 100
_SETS = {
    "egemaps": (opensmile.FeatureSet.eGeMAPSv01b, opensmile.FeatureLevel.LowLevelDescriptors),
    "mfcc": (str(Path(__file__).with_name("mfcc.conf")), "lld"),
    "is09": (opensmile.FeatureSet.IS09, opensmile.FeatureLevel.Functionals),
}


def read_cues(recording: Recording, settings: Extraction) -> Reading:
    if recording.column == "opensmile":
        return smile_files.read_cues(recording)
    signal = _signal(recording)
    egemaps, mfcc = (descriptors(name, signal) for name in ("egemaps", "mfcc"))
    # HTK's order puts MFCC 0 after 12 in each of the three groups.
    mfcc = np.roll(mfcc.reshape(len(mfcc), 3, 13), 1, axis=2).reshape(len(mfcc), 39)
    own = [place for place, cue in enumerate(cues.MFCC) if cue not in cues.EGEMAPS]
    return Reading({cues.EGEMAPS: egemaps, tuple(cues.MFCC[p] for p in own): mfcc[:, own]})


def descriptors(name: str, signal: np.ndarray) -> np.ndarray:
    """Frames × descriptors. openSMILE keeps 2 MB a second of sound, so long ones go in pieces.

    Each piece overlaps its neighbours, which lets pitch tracking and smoothing settle.
    """
    piece, overlap = PIECE_SECONDS * RATE, _OVERLAP_SECONDS * RATE
    blocks = []
    for first in range(0, max(1, signal.shape[1] - overlap), piece):
        begin, is_last = max(0, first - overlap), first + piece + overlap >= signal.shape[1]
        frames = _smile(name)(signal[:, begin : first + piece + overlap], RATE)[0].T
        own = frames[(first - begin) // _HOP :]
        blocks.append(own if is_last else own[: piece // _HOP])
    return np.vstack(blocks)


def read_is09(recording: Recording, settings: Extraction) -> Reading:
    if recording.column == "opensmile":
        return Reading(vector=smile_files.clip_values(recording, IS09))
    return Reading(vector=_smile("is09")(_signal(recording), RATE).ravel().astype(float))


def _signal(recording: Recording) -> np.ndarray:
    # openSMILE casts to 16 bits without clipping, so a peak at full scale would flip its sign.
    signal = decode(recording)
    return np.clip(signal, -1, 1 - 1 / FULL_SCALE, out=signal)[np.newaxis]


@functools.cache
def _smile(name: str) -> opensmile.Smile:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*deprecated")  # v01b is the published set
        return opensmile.Smile(*_SETS[name])
