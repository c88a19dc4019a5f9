"""The sound of an audio or video file."""

import itertools

import av
import numpy as np

from dasuite.features.extractor import Recording, Unusable
from dasuite.features.media import open_media, timed_frames

RATE = 16_000
SHORTEST_SECONDS = 0.1
FULL_SCALE = 32_768


def read_sound(recording: Recording) -> np.ndarray:
    """Decode a clip's sound. In an extractor, silence or a damaged file leaves the clip out.

    Parameters
    ----------
    recording : Recording
        What `Extractor.extract` was given.

    Returns
    -------
    ndarray of shape (n_samples,)
        Mono samples at 16 kHz, from the recording's `start` to its `end`. Full scale is 1.
    """
    signal = _samples(recording)
    if len(signal) < SHORTEST_SECONDS * RATE:
        raise Unusable(f"less than {SHORTEST_SECONDS} s of sound")
    if not np.isfinite(signal).all():
        raise Unusable("some of its samples are not numbers")
    if np.ptp(signal) <= 4 / FULL_SCALE:
        raise Unusable("silent")
    return signal


def _samples(recording: Recording) -> np.ndarray:
    start, stop = recording.start * RATE, recording.end * RATE
    pieces: list[np.ndarray] = []
    with open_media(recording.path) as media:
        if not media.streams.audio:
            raise Unusable("no sound track")
        frames = timed_frames(media, media.streams.audio[0], recording)
        first_frame = next(frames, None)
        position = max(0, round(first_frame[0] * RATE)) if first_frame and start else 0
        # FFmpeg's own mix to mono is 3 dB louder than the channels, so we average them.
        resampler = av.AudioResampler(format="fltp", rate=RATE, frame_size=RATE)
        for _, frame in itertools.chain([first_frame], frames, [(0, None)]) if first_frame else ():
            for block in resampler.resample(frame):
                samples = block.to_ndarray().mean(axis=0)
                begin, end = np.clip([start - position, stop - position], 0, len(samples))
                pieces.append(samples[round(begin) : round(end)].copy())
                position += len(samples)
            if position >= stop:
                break
    if start and position <= start:
        raise Unusable("`start` is past the end of its sound")
    return np.concatenate(pieces) if pieces else np.empty(0, np.float32)
