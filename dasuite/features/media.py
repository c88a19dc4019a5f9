"""Opening a sound or video file, and decoding a part of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from dasuite.features.extractor import Recording, Unusable

# These formats store no length, and FFmpeg's estimate can be far off.
_GUESSED_LENGTH = ("mp3", "aac", "ac3", "mpeg", "mpegts")
_LEAD_IN_SECONDS = 1.0


@contextmanager
def open_media(path: Path) -> Iterator[av.container.InputContainer]:
    if not path.stat().st_size:
        raise Unusable("the file is empty")
    # FFmpeg may open only local files, so that a playlist cannot make it use the network.
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as media:
            yield media
    except av.FFmpegError as error:
        raise Unusable(f"cannot be decoded; damaged or cut short ({error.strerror})") from error


def timed_frames(
    media: av.container.InputContainer, stream: Any, recording: Recording
) -> Iterator[tuple[float, Any]]:
    """Yield each frame with its time, from just before the recording's start.

    Time counts from the first sound, so that pictures are in step with it.
    """
    clock: Any = (media.streams.audio or [stream])[0]
    origin = float((clock.start_time or 0) * clock.time_base)
    if recording.start > 2 * _LEAD_IN_SECONDS:
        moment = origin + recording.start - _LEAD_IN_SECONDS
        media.seek(int(moment / stream.time_base), stream=stream)
    first = float((stream.start_time or 0) * stream.time_base) - origin
    time = reached = first
    for frame in media.decode(stream):
        time = reached if frame.time is None else frame.time - origin
        length = frame.samples / frame.rate if stream.type == "audio" else _period(stream)
        reached = time + length
        yield time, frame
    declared = float((stream.duration or 0) * stream.time_base)
    decoded = reached - first
    is_short = decoded < min(0.9 * declared, declared - 0.5) and recording.start < declared
    if is_short and media.format.name not in _GUESSED_LENGTH:
        raise Unusable(f"cut short: it holds {decoded:.1f} of its {declared:.1f} s")


def _period(stream: Any) -> float:
    return 1 / float(stream.average_rate or stream.guessed_rate or 25)
