"""How high a recording's sound reaches, which a telephone or a low sampling rate limits."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dasuite.features.extractor import Recording

FULL_KHZ = 8.0  # All sound is read at 16 kHz, so nothing higher matters.
_CLIPS, _SECONDS = 9, 10
_WINDOW, _BINS_A_BAND, _BAND_KHZ = 512, 8, 0.25
_LOWEST_EDGE_KHZ = 3
_CLIFF_DECIBELS = 30
_EMPTY_DECIBELS = 55  # Bands this far below the loudest hold nothing.


def usual_bandwidth(recordings: Sequence[Recording]) -> float:
    """The median, in kHz, over a few clips from all parts of a corpus."""
    sample = recordings[:: math.ceil(len(recordings) / _CLIPS) or 1]
    return statistics.median_low([khz for khz in map(_bandwidth, sample) if khz] or [FULL_KHZ])


def _bandwidth(recording: Recording) -> float | None:
    """The highest frequency in the clip's opening, in kHz, or None if it has no sound.

    The file's rate is only a bound, since narrow sound is often stored at a high rate. A filter
    shows as a cliff in the spectrum, where a voice by itself falls off gently.
    """
    from dasuite.features.sound import decode_sound

    try:
        sound = decode_sound(replace(recording, end=min(recording.end, recording.start + _SECONDS)))
    except Exception:  # Extraction tells the user what is wrong with the clip.
        return None
    frames = sound.samples[: len(sound.samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    power = (np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))[:, 1:]) ** 2).mean(axis=0)
    levels = 10 * np.log10(np.median(power.reshape(-1, _BINS_A_BAND), axis=1) + 1e-20)
    # A filter takes about three bands to fall, and its edge is in the middle of those.
    edges = [
        (band + 2) * _BAND_KHZ
        for band in range(int(_LOWEST_EDGE_KHZ / _BAND_KHZ) - 2, len(levels) - 4)
        if np.quantile(levels[band + 4 :], 0.75)
        < min(levels[band - 2 : band + 1].mean() - _CLIFF_DECIBELS, levels.max() - _EMPTY_DECIBELS)
    ]
    return min(sound.stored_rate / 2000, round(2 * np.median(edges)) / 2 if edges else FULL_KHZ)
