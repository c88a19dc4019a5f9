"""The sound of an audio or video file."""

import itertools
import math
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import av
import numpy as np

from dasuite.features.channels import mix_to_mono
from dasuite.features.extractor import Recording, Unusable
from dasuite.features.media import TimedFrame, open_track

RATE = 16_000
SHORTEST_SECONDS = 0.1
LONGEST_GAPS_SECONDS = 600
FULL_SCALE = 32_768
_JITTER_SECONDS = 0.05  # Timestamps stray this far in sound that has no gap.
_FRAMES_TO_PLACE_BY = 25


class Sound(NamedTuple):
    """Mono samples at `RATE`, and the file's own rate.

    Plain floats and a mix of surround sound have headroom: they may rightly exceed full scale.
    """

    samples: np.ndarray
    stored_rate: int
    has_headroom: bool


def read_sound(recording: Recording) -> np.ndarray:
    """Decode a clip's sound. In an extractor, silence or a damaged file leaves the clip out.

    Parameters
    ----------
    recording : Recording
        What `Extractor.extract` was given.

    Returns
    -------
    ndarray of shape (n_samples,)
        Mono samples at 16 kHz, from the recording's `start` to its `end`. Full scale is 1, and
        nothing is clipped. A drop-out is filled with zeros.
    """
    return decode_sound(recording).samples


def decode_sound(recording: Recording) -> Sound:
    """As `read_sound`, with what the file says of its sound."""
    start, stop = round(recording.start * RATE), np.round(recording.end * RATE)
    pieces: list[tuple[int, np.ndarray]] = []
    reached = 0
    with open_track(recording, "audio") as (stream, frames):
        stored_rate = stream.rate
        has_headroom = stream.codec_context.name.startswith("pcm_f") or stream.channels > 2
        for (_, layout), run in itertools.groupby(frames, _RunKey()):
            positions, blocks = [], []
            for position, block in _resampled(run):
                reached = max(reached, position + block.shape[1])
                begin, end = (int(np.clip(n - position, 0, block.shape[1])) for n in (start, stop))
                if begin < end:
                    positions.append(position + begin - start)
                    blocks.append(block[:, begin:end])
            pieces += zip(positions, mix_to_mono(blocks, layout), strict=True)
    if start and reached <= start:
        raise Unusable("`start` is past the end of its sound")
    return Sound(_joined(pieces, int(min(stop, reached)) - start), stored_rate, has_headroom)


def _joined(pieces: list[tuple[int, np.ndarray]], length: int) -> np.ndarray:
    """Put each piece at its position, and refuse a clip that has no sound to describe."""
    heard = sum(len(piece) for _, piece in pieces)
    if heard < SHORTEST_SECONDS * RATE:
        cause = "" if length < SHORTEST_SECONDS * RATE else ": it lies in a gap of the recording"
        raise Unusable(f"less than {SHORTEST_SECONDS} s of sound{cause}")
    if length - heard > LONGEST_GAPS_SECONDS * RATE:
        raise Unusable(f"the gaps in its sound exceed the limit of {LONGEST_GAPS_SECONDS} s")
    signal = np.zeros(length, np.float32)
    for position, piece in pieces:
        signal[position : position + len(piece)] = piece
    if not np.isfinite(signal).all():
        raise Unusable("some of its samples are not numbers")
    if np.ptp(signal) <= 4 / FULL_SCALE:
        raise Unusable("silent")
    return signal


class _RunKey:
    """A key for `groupby` that changes at each gap, and with the frames' format."""

    def __init__(self) -> None:
        self._count, self._drift, self._jitters = 0, 0.0, False
        self._last: TimedFrame | None = None

    def __call__(self, timed: TimedFrame) -> tuple[object, av.AudioLayout]:
        frame, last, self._last = timed.frame, self._last or timed, timed
        step = 0 if last is timed else timed.time - last.time - last.length
        self._drift += step
        # Where the timestamps have been exact so far, even one missing packet is a gap.
        skips = step > 0.9 * max(last.length, timed.length, 0.005)
        self._jitters |= abs(step) > 0.002 and not skips
        if abs(self._drift) > _JITTER_SECONDS or (skips and not self._jitters):
            self._count, self._drift = self._count + 1, 0.0
        return (self._count, frame.rate, frame.format.name), frame.layout


def _resampled(run: Iterator[TimedFrame]) -> Iterator[tuple[int, np.ndarray]]:
    """Yield an unbroken run as blocks of channels × samples at `RATE`, each with its position."""
    head = list(itertools.islice(run, _FRAMES_TO_PLACE_BY))
    first = head[0].frame
    # Single timestamps are off in Vorbis and after a seek, so several say where the run begins.
    elapsed = itertools.accumulate((timed.length for timed in head[:-1]), initial=0.0)
    beginnings = [timed.time - seconds for timed, seconds in zip(head, elapsed, strict=True)]
    time = 0.0 if head[0].time == 0 else statistics.median(beginnings)
    # Leading silence puts the output on the same instants as that of the whole recording.
    offset = round(time * first.rate)
    lead = offset % (first.rate // math.gcd(first.rate, RATE))
    begin, position = round(offset * RATE / first.rate), (offset - lead) * RATE // first.rate
    frames = (timed.frame for timed in itertools.chain(head, run))
    resampler = av.AudioResampler(format="fltp", rate=RATE, frame_size=RATE)
    for frame in itertools.chain([_silence(first, lead)] if lead else [], frames, [None]):
        for block in resampler.resample(frame):
            skipped = min(max(0, begin - position), block.samples)
            yield position + skipped, block.to_ndarray()[:, skipped:]
            position += block.samples


def _silence(like: av.AudioFrame, samples: int) -> av.AudioFrame:
    frame = av.AudioFrame(like.format.name, like.layout, samples)
    frame.rate = like.rate
    for plane in frame.planes:
        plane.update((b"\x80" if like.format.bits == 8 else b"\0") * plane.buffer_size)
    return frame
