"""Decoding a part of a sound or video file as a player would: one track, by its timestamps."""

import functools
import itertools
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from dasuite.features.extractor import Recording, Unreadable, Unusable

Kind = Literal["audio", "video"]

# These formats store no length, and FFmpeg's estimate can be far off.
_GUESSED_LENGTH = ("mp3", "aac", "ac3", "mpeg", "mpegts")
_SETTLING_SECONDS = 0.5  # A decoder needs some packets before the first that it gets right.
_RESTART_SECONDS = 0.25  # A clock that falls back by more belongs to a file that was joined on.
_BEYOND_SECONDS = 0.1  # A resampler needs some sound after a clip's end.
_UNKNOWN_SIZE = 0x7FFF0000  # A program that streams a WAV writes a size of 2 GB or more.
_MPEG_PACK_BYTES = 2048
_MOST_LOST = 0.25  # This is a share of the clip's packets.


class TimedFrame(NamedTuple):
    """A frame of PyAV's, its time and length in seconds, and whether the file gave that time."""

    frame: Any
    time: float
    length: float
    is_stamped: bool


@contextmanager
def open_track(recording: Recording, kind: Kind) -> Iterator[tuple[Any, Iterator[TimedFrame]]]:
    """Give the default track, and its frames from just before `start` to just after `end`.

    Time counts from the first sound, so that pictures are in step with it.
    """
    for moment in _seek_points(recording, kind):
        with _open(recording.path) as media:
            if (stream := _default_track(media, kind)) is None:
                raise Unusable(f"no {'sound' if kind == 'audio' else kind} track")
            decoded = _decoded(media, stream)
            if kind == "audio" and moment is None:  # This spares short clips a second opening.
                head = list(itertools.islice(decoded, 1))
                origin, decoded = _first_sound(stream, *head), itertools.chain(head, decoded)
            else:
                origin = _origin(recording.path)
            frames = _clip_frames(decoded, stream, recording, origin)
            if moment is None:
                yield stream, frames
                return
            # Without an index, a seek may fail, or land after the keyframe that the clip needs.
            first = None
            with suppress(av.FFmpegError, Unusable):
                _seek(media, stream, origin + moment)
                first = next((timed for timed in frames if timed.frame.key_frame), None)
            if first and first.is_stamped and first.time <= recording.start - _SETTLING_SECONDS:
                yield stream, itertools.chain([first], frames)
                return


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    if not path.stat().st_size:
        raise Unusable("the file is empty")
    # FFmpeg may open only local files, so that a playlist cannot make it use the network.
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as media:
            yield media
    except av.FFmpegError as error:
        raise Unreadable(f"cannot be decoded; damaged or cut short ({error.strerror})") from error


def _default_track(media: InputContainer, kind: Kind) -> Any:
    tracks = [
        stream
        for stream in getattr(media.streams, kind)
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    return max(tracks, key=lambda s: bool(s.disposition & Disposition.default), default=None)


def _origin(path: Path) -> float:
    """The timestamp of the first sound or, in a file without any, of the first picture."""
    with _open(path) as media:
        if stream := _default_track(media, "audio"):
            return _first_sound(stream, next(_decoded(media, stream), None))
        stream = _default_track(media, "video")
        return _seconds(stream.start_time, stream)


def _first_sound(stream: Any, frame: Any = None) -> float:
    """A codec's delay can put the first frame a little after the track's declared start."""
    stamp = _timestamp(frame, stream) if frame else None
    return _seconds(stream.start_time, stream) if stamp is None else stamp


def _seek_points(recording: Recording, kind: Kind) -> Iterator[float | None]:
    """Yield ever earlier moments to decode from. The last is None, for the file's beginning."""
    lead, path = 2 * _SETTLING_SECONDS, recording.path
    while recording.start > 2 * lead and _can_seek(path, path.stat().st_ctime_ns, kind):
        yield recording.start - lead
        lead *= 4
    yield None


@functools.lru_cache(maxsize=16)  # One recording may be cut into many clips.
def _can_seek(path: Path, changed_at: int, kind: Kind) -> bool:
    with _open(path) as media, suppress(av.FFmpegError):
        if (stream := _default_track(media, kind)) is None:
            return False
        # In a compressed WAV, FFmpeg seeks by a bit rate that many writers get wrong.
        if media.format.name == "wav":
            return stream.codec_context.name.startswith("pcm_")
        # Where files were joined end to end, one timestamp names several moments.
        if Flags.ts_discont in Flags(media.format.flags):
            stamps = (packet.dts for packet in media.demux(stream) if packet.dts is not None)
            step = int(_RESTART_SECONDS / stream.time_base)
            return all(later >= earlier - step for earlier, later in itertools.pairwise(stamps))
    return True


def _seek(media: InputContainer, stream: Any, timestamp: float) -> None:
    media.seek(int(timestamp / stream.time_base), stream=stream)
    if media.format.name == "mpeg":
        # The seek lands in the middle of a frame, which spoils the timestamps of its whole pack.
        skipped = itertools.accumulate(packet.size for packet in media.demux(stream))
        next((size for size in skipped if size > 2 * _MPEG_PACK_BYTES), None)


def _decoded(media: InputContainer, stream: Any) -> Iterator[Any]:
    """Yield the track's frames, and None for each packet that cannot be decoded."""
    for packet in media.demux(stream):
        try:
            yield from packet.decode()
        except av.FFmpegError:
            yield None


def _clip_frames(
    frames: Iterator[Any], stream: Any, recording: Recording, origin: float
) -> Iterator[TimedFrame]:
    """Skip bad packets. Once the frames are through, refuse a clip of which too much is missing."""
    opening = _seconds(stream.start_time, stream) - origin
    reached, shift = opening, -origin
    container, made_up = stream.container.format.name, False
    raw_rate = stream.rate if container == "aac" else None
    decoded, lost, fault = 0, 0, None
    try:
        for frame in frames:
            if frame is None:
                lost += max(reached, 0) >= recording.start
                continue
            # Raw AAC has no timestamps, and FFmpeg makes them up from the first sampling rate.
            made_up = made_up or (raw_rate is not None and frame.rate != raw_rate)
            stamp = None if made_up else _timestamp(frame, stream)
            time = reached if stamp is None else stamp + shift
            length = frame.samples / frame.rate if stream.type == "audio" else _period(stream)
            if time + length < reached - _RESTART_SECONDS:
                shift, time = shift + reached - time, reached
            yield TimedFrame(frame, time, length, stamp is not None)
            reached = time + length
            decoded += reached > recording.start
            if time > recording.end + _BEYOND_SECONDS:
                break
    except av.FFmpegError as error:
        fault = error
    if lost > max(1, _MOST_LOST * (decoded + lost)):
        raise Unusable(f"damaged: {lost / (decoded + lost):.0%} of it cannot be decoded")
    if fault and not _declared_seconds(stream):
        raise fault
    if fault or container not in _GUESSED_LENGTH:
        _check_length(stream, recording, opening, reached)


def _check_length(stream: Any, recording: Recording, opening: float, reached: float) -> None:
    """Refuse a clip that the track should hold, if the track breaks off before its end."""
    in_header = _wav_seconds(recording.path) if stream.container.format.name == "wav" else None
    declared = in_header or _declared_seconds(stream)
    end = min(recording.end, opening + declared)
    # A WAV's header is exact. In other formats, tracks often end a little before they should.
    slack = 0.05 if in_header else max(0.5, 0.1 * (end - recording.start))
    if recording.start < end and reached < end - slack:
        raise Unusable(f"cut short: it holds {reached - opening:.1f} of its {declared:.1f} s")


def _declared_seconds(stream: Any) -> float:
    """The track's length, or 0. Matroska gives its end in a tag, which may be stale."""
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", ""))
    if stream.duration or not tag:
        return _seconds(stream.duration, stream)
    end = sum(float(part) * unit for part, unit in zip(tag.groups(), (3600, 60, 1), strict=True))
    file_end = (stream.container.duration or 0) / av.time_base
    return max(0, min(end, file_end) - _seconds(stream.start_time, stream))


def _timestamp(frame: Any, stream: Any) -> float | None:
    ticks = frame.best_effort_timestamp
    return None if ticks is None else _seconds(ticks, stream)


def _seconds(ticks: int | None, stream: Any) -> float:
    return (ticks or 0) * stream.time_base.numerator / stream.time_base.denominator


def _period(stream: Any) -> float:
    return 1 / float(stream.average_rate or stream.guessed_rate or 25)


def _wav_seconds(path: Path) -> float | None:
    """The length in the header of a WAV that was cut short. FFmpeg goes by the file's size."""
    bytes_a_second = 0
    with path.open("rb") as file, suppress(struct.error):
        file.seek(12)
        while True:
            name, size = struct.unpack("<4sI", file.read(8))
            body = file.tell()
            if name == b"fmt ":
                [bytes_a_second] = struct.unpack("<8xI", file.read(12))
            elif name == b"data":
                is_short = path.stat().st_size - body < size < _UNKNOWN_SIZE
                return size / bytes_a_second if is_short and bytes_a_second else None
            file.seek(body + size + size % 2)
    return None
