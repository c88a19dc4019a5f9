"""A video's pictures, upright and on a steady clock."""

import itertools
from collections.abc import Iterator
from typing import Any

import av
from PIL import Image

from dasuite.features.extractor import Recording, Unusable
from dasuite.features.media import open_media, timed_frames

LONGEST_SIDE = 960
_LONGEST_HOLD_SECONDS = 5.0


def pictures(recording: Recording, rate: float) -> Iterator[tuple[float, Image.Image]]:
    """Yield the frame nearest to each tick of a clock at `rate`, from the recording's start."""
    with open_media(recording.path) as media:
        streams = [
            stream
            for stream in media.streams.video
            if not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams:
            raise Unusable("no video track")
        aspect, tick = float(streams[0].sample_aspect_ratio or 1), 0
        frames = itertools.chain(timed_frames(media, streams[0], recording), [(None, None)])
        for (time, frame), (following, _) in itertools.pairwise(frames):
            assert time is not None
            last = time if following is None else (time + following) / 2
            # A leap in the timestamps is a gap, not one picture shown for hours.
            tick = max(tick, int((time - _LONGEST_HOLD_SECONDS - recording.start) * rate))
            picture = None
            while recording.start + tick / rate <= min(last, time + _LONGEST_HOLD_SECONDS) + 1e-6:
                if recording.start + tick / rate >= recording.end - 1e-6:
                    return
                picture = picture or _upright(frame, aspect)
                yield tick / rate, picture
                tick += 1


def _upright(frame: Any, aspect: float) -> Image.Image:
    shrink = min(1, LONGEST_SIDE / max(frame.width * aspect, frame.height))
    width, height = round(frame.width * aspect * shrink), round(frame.height * shrink)
    pixels = frame.to_ndarray(
        width=width, height=height, format="rgb24", interpolation="AREA", threads=1
    )
    picture = Image.fromarray(pixels)
    return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture
