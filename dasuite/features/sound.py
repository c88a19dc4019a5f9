"""Sound from an audio or video file to the 58 audio cues."""

import functools
import itertools
import warnings
from pathlib import Path

import av
import numpy as np
import opensmile

from dasuite.features import cues
from dasuite.features.frames import Frames, Recording, Unusable
from dasuite.features.media import open_media

RATE = 16_000
SHORTEST_SECONDS = 0.1
_FULL_SCALE = 32_768


def decode(recording: Recording) -> np.ndarray:
    """The recording's part as mono floats at 16 kHz."""
    first, last = recording.start * RATE, recording.end * RATE
    pieces: list[np.ndarray] = []
    position = 0
    with open_media(recording.path) as container:
        if not container.streams.audio:
            raise Unusable("no sound track")
        # FFmpeg's own mix to mono is 3 dB louder than the channels, so we average them.
        resampler = av.AudioResampler(format="fltp", rate=RATE, frame_size=RATE)
        for frame in itertools.chain(container.decode(audio=0), [None]):
            for second in resampler.resample(frame):
                samples = second.to_ndarray().mean(axis=0)
                begin, end = np.clip([first - position, last - position], 0, len(samples))
                pieces.append(samples[round(begin) : round(end)].copy())
                position += len(samples)
            if position >= last:
                break
    if first and position <= first:
        raise Unusable(f"`start` is past the end of its {position / RATE:.1f} s of sound")
    return np.concatenate(pieces) if pieces else np.empty(0, np.float32)


def read_sound(recording: Recording) -> Frames:
    signal = decode(recording)
    if len(signal) < SHORTEST_SECONDS * RATE:
        raise Unusable(f"less than {SHORTEST_SECONDS} s of sound")
    if np.ptp(signal) <= 2 / _FULL_SCALE:
        raise Unusable("silent")
    # openSMILE casts to 16 bits without clipping, so a peak at full scale would flip its sign.
    signal = np.clip(signal, -1, 1 - 1 / _FULL_SCALE, out=signal)[np.newaxis]
    egemaps, mfcc = (smile(signal, RATE)[0].T for smile in _extractors())
    # HTK's order puts MFCC 0 after 12 in each of the three groups.
    mfcc = np.roll(mfcc.reshape(len(mfcc), 3, 13), 1, axis=2).reshape(len(mfcc), 39)
    own = [place for place, cue in enumerate(cues.MFCC) if cue not in cues.EGEMAPS]
    return Frames({cues.EGEMAPS: egemaps, tuple(cues.MFCC[p] for p in own): mfcc[:, own]})


@functools.cache
def _extractors() -> tuple[opensmile.Smile, opensmile.Smile]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*deprecated")  # v01b is the published set
        return (
            opensmile.Smile(
                opensmile.FeatureSet.eGeMAPSv01b, opensmile.FeatureLevel.LowLevelDescriptors
            ),
            opensmile.Smile(str(Path(__file__).with_name("mfcc.conf")), "lld"),
        )
