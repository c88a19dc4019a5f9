"""Simulated sound and video files, in any container and codec."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

FPS = 25


def add_sound(media, codec, rate, layout="mono", default=False):
    stream = media.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
    stream.bit_rate = 128_000 if rate > 24_000 else 48_000
    stream.disposition = av.stream.Disposition.default if default else 0
    return stream


def sound_packets(stream, signal):
    channels = np.broadcast_to(signal, (stream.layout.nb_channels, signal.shape[-1]))
    packets = []
    for first in range(0, channels.shape[1], 2048):
        block = channels[:, first : first + 2048].T.reshape(1, -1).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(block, "flt", stream.layout.name)
        frame.rate, frame.pts, frame.time_base = stream.rate, first, Fraction(1, stream.rate)
        packets += stream.encode(frame)
    return packets + stream.encode()


def write_sound(path, signal, codec, rate=16_000, layout="mono", edit=list):
    """`edit` may drop or spoil packets before they are written."""
    with av.open(str(path), "w") as media:
        media.mux(edit(sound_packets(add_sound(media, codec, rate, layout), signal)))
    return Path(path)


def numbered(number):
    """A picture whose stripes spell a number in binary, which survives any codec."""
    stripes = np.repeat([255 * (number >> bit & 1) for bit in range(8)], 8)
    return np.broadcast_to(stripes[:, np.newaxis], (32, 64, 3)).astype(np.uint8)


def number_of(picture):
    return sum(int(grey > 127) << bit for bit, grey in enumerate(np.asarray(picture)[16, 4::8, 0]))


def write_numbered(path, numbers, codec="libx264", keyframes=12, sound=None, edit=list):
    """A video that shows each number at that many frames from its start. `sound` is MP2's."""
    with av.open(str(path), "w") as media:
        stream = media.add_stream(codec, FPS, {"sc_threshold": "1000000000"})
        if codec == "libx264":
            stream.options = {"x264-params": "scenecut=0"}
        stream.width, stream.height, stream.gop_size = 64, 32, keyframes
        track = None if sound is None else add_sound(media, "mp2", 44_100)
        packets = []
        for number in numbers:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(numbered(number)), "rgb24")
            frame.pts = number
            packets += stream.encode(frame)
        packets = edit(packets + stream.encode())
        if track:
            packets += sound_packets(track, sound)
        media.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)
