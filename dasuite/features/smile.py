"""Running openSMILE on a recording's sound."""

import functools
import warnings
from pathlib import Path

import numpy as np
from opensmile import FeatureLevel, FeatureSet, Smile

from dasuite.features.extractor import Recording
from dasuite.features.sound import FULL_SCALE, RATE, decode_sound

EGEMAPS = FeatureSet.eGeMAPSv01b, FeatureLevel.LowLevelDescriptors
MFCC = str(Path(__file__).with_name("mfcc.conf")), "lld"
PIECE_SECONDS = 120
_OVERLAP_SECONDS = 2
_MOST_OVERSHOOT = 3  # Loud speech in Opus reaches 2.2.
_HOP = RATE // 100


def read_signal(recording: Recording) -> np.ndarray:
    """The sound within full scale, since openSMILE's cast to 16 bits would wrap round.

    What only overshoots, after lossy coding or resampling, is clipped as a player would clip it.
    Sound that was stored beyond full scale is turned down instead.
    """
    signal, _, has_headroom = decode_sound(recording)
    if (peak := max(signal.max(), -signal.min())) > (1 if has_headroom else _MOST_OVERSHOOT):
        signal /= peak
    return np.clip(signal, -1, 1 - 1 / FULL_SCALE, out=signal)[np.newaxis]


def descriptors(config: tuple[object, object], signal: np.ndarray) -> np.ndarray:
    """Return openSMILE's low-level descriptors, with a row for each frame.

    openSMILE keeps 2 MB for each second of sound, so a long signal is read in pieces. Each piece
    overlaps its neighbours, which lets pitch tracking and smoothing settle.
    """
    piece, overlap = PIECE_SECONDS * RATE, _OVERLAP_SECONDS * RATE
    blocks = []
    for first in range(0, max(1, signal.shape[1] - overlap), piece):
        begin, is_last = max(0, first - overlap), first + piece + overlap >= signal.shape[1]
        frames = _smile(*config)(signal[:, begin : first + piece + overlap], RATE)[0].T
        new = frames[(first - begin) // _HOP :]
        blocks.append(new if is_last else new[: piece // _HOP])
    return np.vstack(blocks)


def functionals(feature_set: FeatureSet, signal: np.ndarray) -> np.ndarray:
    return _smile(feature_set, FeatureLevel.Functionals)(signal, RATE).ravel()


@functools.cache
def _smile(feature_set: object, level: object) -> Smile:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*deprecated")  # v01b is the published set.
        return Smile(feature_set, level)
