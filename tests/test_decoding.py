"""Sound and video are decoded by their timestamps, as a player would decode them."""

import functools
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import DATA, needs, planned, voice, write_wav
from hypothesis import given, settings
from hypothesis import strategies as st
from recorders import (
    FPS,
    add_sound,
    number_of,
    sound_packets,
    write_numbered,
    write_sound,
)
from scipy.io import wavfile
from scipy.signal import correlate, resample_poly

import dasuite
from dasuite.config.extraction import Extraction
from dasuite.features import smile
from dasuite.features.clip import clip_features
from dasuite.features.extractor import Recording, Unusable
from dasuite.features.face.video import pictures
from dasuite.features.sound import RATE, read_sound
from dasuite.features.views import EXTRACTORS

SECONDS = 7


def clip(path, start=0.0, end=np.inf):
    return Recording(EXTRACTORS["mel"], Path(path), start, end)


def heard(path, *span):
    return read_sound(clip(path, *span))


def seen(path, *span):
    """The number on the picture at each tick, at the video's own rate."""
    return {round(time * FPS): number_of(p) for time, p in pictures(clip(path, *span), FPS)}


def sweep_tone(rate, seconds=SECONDS):
    """Its frequency is 200 Hz plus 100 Hz a second, so any stretch says where it came from."""
    time = np.arange(seconds * rate) / rate
    return 0.3 * np.sin(2 * np.pi * (200 * time + 50 * time**2))


def hertz(signal):
    return np.abs(np.fft.rfft(signal * np.hanning(len(signal)), 8 * RATE)).argmax() / 8


def with_gaps(packets):
    """Lose one packet early on, and then all from 2.1 s to 3.5 s."""
    return [p for n, p in enumerate(packets) if n != 12 and not 0.3 < n / len(packets) < 0.5]


def spoilt(packets, chosen):
    for packet in packets[chosen]:
        packet.update(b"\xff" * packet.size)
    return packets


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Each file and its whole decode are made once, for all the cuts of it."""
    folder = tmp_path_factory.mktemp("recordings")

    @functools.cache
    def record(name, codec, number, state):
        path = folder / f"{codec}-{number}-{state}.{name}"
        if codec in VIDEO_CODECS:
            sound = sweep_tone(44_100) if name in ("ts", "mpg") else None
            write_numbered(path, range(SECONDS * FPS), codec, number, sound)
        else:
            edit = with_gaps if state == "gaps" else list
            write_sound(path, sweep_tone(number), codec, number, "stereo", edit)
        if state == "joined":
            path.write_bytes(2 * path.read_bytes())
        return path, seen(path) if codec in VIDEO_CODECS else heard(path)

    return record


SOUNDS = [
    ("wav", "pcm_s16le", 44_100, "whole"),
    ("wav", "adpcm_ima_wav", 22_050, "whole"),
    ("flac", "flac", 22_050, "whole"),
    ("mp3", "libmp3lame", 8000, "whole"),
    ("mp3", "libmp3lame", 22_050, "joined"),
    ("ogg", "libopus", 16_000, "joined"),
    ("m4a", "alac", 44_100, "gaps"),
    ("m4a", "aac", 16_000, "whole"),
    ("ts", "mp2", 44_100, "gaps"),
    ("mts", "ac3", 48_000, "joined"),
    ("mpg", "mp2", 44_100, "whole"),
    ("avi", "mp2", 44_100, "whole"),
    ("mkv", "vorbis", 22_050, "whole"),
    ("webm", "libopus", 16_000, "gaps"),
]
VIDEOS = [
    *((name, "libx264", "whole") for name in ("mp4", "mts", "mkv", "flv", "h264")),
    *((name, "mpeg4", "whole") for name in ("avi", "ts")),
    ("mpg", "mpeg2video", "whole"),
    ("webm", "libvpx", "whole"),
    ("mts", "libx264", "joined"),
]
VIDEO_CODECS = {codec for _, codec, _ in VIDEOS}


@pytest.mark.parametrize(("name", "codec", "rate", "state"), SOUNDS)
@settings(max_examples=8)
@given(place=st.integers(0, 1000), seconds=st.floats(1.7, 2))
def test_a_cut_of_sound_equals_that_stretch_of_the_whole(
    recorded, name, codec, rate, state, place, seconds
):
    path, whole = recorded(name, codec, rate, state)
    assert len(whole) / RATE == pytest.approx(SECONDS * (1 + (state == "joined")), abs=0.2)
    start = (1 - place / 1000) * (len(whole) / RATE - 2)
    cut = heard(path, start, start + seconds)
    stretch = whole[round(start * RATE) : round((start + seconds) * RATE)]
    assert len(cut) == len(stretch)
    if name in ("mkv", "webm"):  # Their timestamps are whole milliseconds.
        agreement = correlate(cut, stretch) / np.linalg.norm(cut) / np.linalg.norm(stretch)
        assert abs(agreement.argmax() - len(cut) + 1) <= RATE / 1000
        assert agreement.max() > 0.98
    else:
        np.testing.assert_allclose(cut, stretch, atol=2e-3)


@pytest.mark.parametrize(("name", "codec", "state"), VIDEOS)
@settings(max_examples=8)
@given(keyframes=st.sampled_from([12, 250]), place=st.integers(0, 1000))
def test_a_cut_of_video_equals_that_stretch_of_the_whole(
    recorded, name, codec, state, keyframes, place
):
    path, whole = recorded(name, codec, keyframes, state)
    assert list(whole.values()) == [*range(SECONDS * FPS)] * (1 + (state == "joined"))
    first = round((1 - place / 1000) * (len(whole) - 10))
    assert seen(path, first / FPS, (first + 10) / FPS) == {n: whole[first + n] for n in range(10)}


def test_sound_after_a_gap_keeps_its_time(recorded):
    path, whole = recorded("webm", "libopus", 16_000, "gaps")
    for part in (heard(path, 4, 5), whole[4 * RATE : 5 * RATE]):
        assert hertz(part[6000:10_000]) == pytest.approx(650, abs=1)
    assert not whole[round(2.2 * RATE) : round(3.4 * RATE)].any()
    with pytest.raises(Unusable, match="lies in a gap"):
        heard(path, 2.3, 3.3)


def restamped(milliseconds):
    def edit(packets):
        for number, packet in enumerate(packets):
            shift = round(milliseconds(number) / 1000 / packet.time_base)
            packet.pts = packet.dts = packet.pts + shift
        return packets

    return edit


def test_jitter_makes_no_gaps_and_a_leap_of_hours_is_refused():
    tone, noise = sweep_tone(RATE, 2), np.random.default_rng(0).uniform(0, 15, 200)
    steady = heard(write_sound("a.webm", tone, "libopus"))
    shaky = heard(write_sound("b.webm", tone, "libopus", edit=restamped(noise.__getitem__)))
    np.testing.assert_array_equal(shaky[: RATE + 8000], steady[: RATE + 8000])
    write_sound("c.webm", tone, "libopus", edit=restamped(lambda n: 36e6 * (n > 50)))
    with pytest.raises(Unusable, match="gaps in its sound exceed the limit"):
        heard("c.webm")
    assert len(heard("c.webm", 36_001.2, 36_001.7)) == RATE / 2


@pytest.mark.parametrize(("name", "codec"), [("mp3", "libmp3lame"), ("aac", "aac")])
@pytest.mark.parametrize(("rate", "layout"), [(32_000, "mono"), (16_000, "stereo")])
def test_joined_files_may_change_their_rate_or_channels(name, codec, rate, layout):
    first = write_sound(f"a.{name}", voice(150, 2), codec)
    second = write_sound(f"b.{name}", voice(220, 3, rate), codec, rate, layout)
    (both := Path(f"both.{name}")).write_bytes(first.read_bytes() + second.read_bytes())
    whole = heard(both)
    assert len(whole) / RATE == pytest.approx(5.1, abs=0.2)
    parts = whole[:RATE], whole[-2 * RATE :], heard(both, 4, 5)
    assert [hertz(part) for part in parts] == pytest.approx([150, 220, 220], abs=1)


def test_a_bad_packet_costs_only_its_own_moment():
    tone = sweep_tone(RATE, 4)
    healthy = heard(write_sound("a.m4a", tone, "aac"))
    write_sound("b.m4a", tone, "aac", edit=lambda packets: spoilt(packets, slice(20, 21)))
    assert np.mean(np.abs(heard("b.m4a") - healthy) < 0.01) > 0.95
    write_sound("c.m4a", tone, "aac", edit=lambda packets: spoilt(packets, slice(30, None)))
    with pytest.raises(Unusable, match=r"damaged: 5\d% of it cannot be decoded"):
        heard("c.m4a")
    np.testing.assert_array_equal(heard("c.m4a", 0, 1.5), healthy[: RATE + 8000])
    write_numbered("v.mp4", range(40), keyframes=1, edit=lambda ps: spoilt(ps, slice(20, 21)))
    assert list(seen("v.mp4").values()) == [*range(20), 19, *range(21, 40)]


def test_a_file_that_cannot_be_opened_is_tried_again():
    Path("a.mp4").write_bytes(b"not sound at all")
    assert not clip_features(clip("a.mp4"), Extraction()).cacheable


@needs("talking-faces")
@pytest.mark.parametrize("start", [2.1, 2.3])
def test_real_mpeg_videos_can_be_cut_anywhere(start):
    for path in (DATA / "talking-faces").glob("*.mpg"):
        whole = heard(path)[round(start * RATE) :]
        np.testing.assert_allclose(heard(path, start), whole, atol=1e-3)


def test_a_picture_shows_until_the_next_and_never_before_its_time():
    write_numbered("still.mkv", [*range(10), *range(60, 70)])
    assert list(seen("still.mkv").values()) == [*range(10), *[9] * 50, *range(60, 70)]
    write_numbered("late.mkv", range(50, 60), sound=sweep_tone(44_100, 3))
    assert min(seen("late.mkv")) >= 49
    assert seen("late.mkv", 0, 1.5) == {}
    write_numbered("gap.mkv", [0, 250, 251])
    assert seen("gap.mkv", 6, 9.9) == {}


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_video_is_turned_and_mirrored_as_its_file_says(degrees, mirrored):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    with av.open("v.mp4", "w") as media:
        stream = media.add_stream("libx264", FPS, width=64, height=32)
        stream.set_display_rotation(degrees, hflip=mirrored)
        media.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "rgb24")) + stream.encode())
    [(_, picture)] = pictures(clip("v.mp4"), 1)
    # FFmpeg defines the matrix as a turn anticlockwise, and then the flip.
    turned = np.rot90(stored, degrees // 90)
    np.testing.assert_array_equal(np.array(picture) > 127, turned[:, :: 1 - 2 * mirrored] > 127)


@pytest.mark.parametrize(("default", "pitch"), [(None, 150), (0, 150), (1, 220)])
def test_the_default_sound_track_is_read(default, pitch):
    with av.open("two.mkv", "w") as media:
        tracks = [add_sound(media, "flac", RATE, default=default == n) for n in range(2)]
        for track, own in zip(tracks, (150, 220), strict=True):
            media.mux(sound_packets(track, voice(own)))
    assert hertz(heard("two.mkv")) == pitch


@pytest.mark.parametrize(
    ("layout", "gains"),
    [
        ("stereo", [1, -1]),
        ("stereo", [1.1, -0.9]),
        ("quad", [1, -1, -1, 1]),
        ("5.1", [0, 0, 1, 0, 0, 0]),
        ("5.1", [1, 1, 0, 0, 0, 0]),
        ("5.1", [1, 1, 1, 1, 1, 1]),
        ("7.1", [0, 0, 1, 3, 0, 0, 0, 0]),
        (None, [0, 0, 1, 0, 0, 0]),
    ],
)
def test_speech_keeps_its_level_however_the_channels_hold_it(layout, gains):
    speech = voice() / 2
    hiss = 1e-3 * np.random.default_rng(0).normal(size=(len(gains), len(speech)))
    channels = np.outer(gains, speech) + hiss
    if layout:
        write_sound("a.wav", channels, "pcm_s16le", layout=layout)
    else:
        write_wav("a.wav", channels)
    np.testing.assert_allclose(heard("a.wav"), speech, atol=0.006)


@pytest.mark.parametrize("peak", [1.2, 4, 32_768])
def test_float_sound_beyond_full_scale_is_not_clipped(peak):
    shape = (voice() / np.abs(voice()).max()).astype(np.float32)
    wavfile.write("a.wav", RATE, peak * shape)
    np.testing.assert_allclose(heard("a.wav"), peak * shape)
    np.testing.assert_allclose(smile.read_signal(clip("a.wav"))[0], shape, atol=1e-4)


def test_a_wav_shorter_than_its_header_is_cut_short_unless_it_was_streamed():
    whole = write_wav("a.wav", voice()).read_bytes()
    Path("a.wav").write_bytes(whole[: -RATE * 2 // 5])
    with wave.open("a.wav") as header:
        assert header.getnframes() == RATE
    for span in ((), (0.5, 0.9)):
        with pytest.raises(Unusable, match=r"cut short: it holds 0\.8 of its 1\.0 s"):
            heard("a.wav", *span)
    assert len(heard("a.wav", 0, 0.75)) == 0.75 * RATE
    for unknown in (b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f"):
        Path("a.wav").write_bytes(whole[:4] + unknown + whole[8:40] + unknown + whole[44:])
        assert len(heard("a.wav")) == RATE


def test_a_matroska_file_that_breaks_off_is_cut_short():
    whole = write_sound("a.mkv", sweep_tone(RATE, 4), "pcm_s16le").read_bytes()
    Path("a.mkv").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(Unusable, match=r"cut short: it holds .* of its 4\.0 s"):
        heard("a.mkv")
    assert len(heard("a.mkv", 0, 1)) == RATE


def write_corpus(name, recorded_at, stored_at):
    rows = ["audio,speaker,label"]
    for number in range(4):
        seed = number + recorded_at + stored_at
        speech = resample_poly(voice(120 + seed % 97, 0.3, 48_000, seed), recorded_at, 48_000)
        stored = resample_poly(speech, stored_at, recorded_at)
        wavfile.write(f"{name}{number}.wav", stored_at, stored.astype(np.float32))
        rows.append(f"{name}{number}.wav,{name}{number},{number % 2}")
    Path(f"{name}.csv").write_text("\n".join(rows))
    return f"{name}.csv"


@pytest.mark.parametrize(
    ("recorded_at", "stored_at", "differs"),
    [(8000, 8000, True), (8000, 44_100, True), (16_000, 16_000, False)],
)
def test_a_difference_in_bandwidth_gets_a_notice(recorded_at, stored_at, differs):
    tables = [write_corpus("lab", 48_000, 48_000), write_corpus("phone", recorded_at, stored_at)]
    for table in tables:
        dasuite.extract(table, f"f-{table}", views=["mel"], workers=0, quiet=True)
    for source, target in (tables, [f"f-{table}" for table in tables]):
        config = {"name": "t", "source": source, "target": target, "folds": 2}
        [(plan, _)] = planned(config | {"studies": [{"method": "knn", "view": "mel"}]})
        notices = [notice for notice in plan.study.notices if "bandwidth" in notice]
        assert [f"{target} reaches 4" in notice for notice in notices] == [True] * differs
