"""The view `mel`: a log mel filter bank, 25 ms every 10 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dasuite.config.extraction import Extraction
from dasuite.features.extractor import (
    Extractor,
    Reading,
    Recording,
    mean_and_deviation,
    mean_and_deviation_names,
)

BANDS = 40
WINDOW, HOP, FFT_SIZE = 400, 160, 512
FLOOR = 1e-8
_FRAMES_AT_ONCE = 4096


class Mel(Extractor):
    name, revision = "mel", 1
    packages = ("av",)
    has_frames = True

    def feature_names(self, settings: Extraction) -> list[str]:
        return mean_and_deviation_names([f"band{band + 1:02}" for band in range(BANDS)])

    def extract(self, recording: Recording, settings: Extraction) -> Reading:
        from dasuite.features.sound import RATE, read_sound

        mel = log_mel(read_sound(recording), RATE)
        times = (np.arange(len(mel)) * HOP + WINDOW / 2) / RATE
        return Reading(vector=mean_and_deviation(mel), sequences={"time": times, "mel": mel})


def log_mel(signal: np.ndarray, rate: int) -> np.ndarray:
    """Return frames × bands, from a Hann window's power spectrum and HTK's mel triangles."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / rate) / 700)
    centres, width = np.linspace(0, mels[-1], BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(mels[:, np.newaxis] - centres[1:-1]) / width)
    frames, window = sliding_window_view(signal, WINDOW)[::HOP], np.hanning(WINDOW + 1)[:-1]
    bands = [
        np.abs(np.fft.rfft(frames[first : first + _FRAMES_AT_ONCE] * window, FFT_SIZE)) ** 2
        @ triangles
        for first in range(0, len(frames), _FRAMES_AT_ONCE)
    ]
    return np.log(np.vstack(bands) + FLOOR).astype(np.float32)
