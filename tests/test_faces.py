"""Face tracking. The videos are rearranged here from the pictures of real ones."""

import functools
import http.server
import itertools
import shutil
import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from helpers import DATA, ROOT, needs, openface_frames, planned, refusal, voice, write_wav
from PIL import Image, ImageOps

import dasuite
from dasuite import format_1
from dasuite.config.extraction import Extraction
from dasuite.exporting.model import Model
from dasuite.features import cues
from dasuite.features.clip import clip_features
from dasuite.features.extractor import Recording
from dasuite.features.face import layout, models
from dasuite.features.views import EXTRACTORS

pytestmark = [needs("face-models"), needs("talking-faces")]
TALKERS = sorted((DATA / "talking-faces").glob("*.mpg"))


@pytest.fixture(autouse=True)
def _models(monkeypatch):
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(DATA / "face-models"))


@functools.cache
def talker(number):
    with av.open(TALKERS[number]) as media:
        return np.array([frame.to_ndarray(format="rgb24") for frame in media.decode(video=0)])


def write_video(path, pictures, times=None, rotation=0, **options):
    with av.open(path, "w", options=options) as media:
        stream = media.add_stream("libx264", 25, {"crf": "14", "preset": "ultrafast"})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for place, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = round(1000 * (place / 25 if times is None else times[place]))
            media.mux(stream.encode(frame))
        media.mux(stream.encode())
    return Path(path)


def tracked(path, **part):
    return (
        EXTRACTORS["face"]
        .extract(Recording(EXTRACTORS["face"], Path(path), **part), Extraction())
        .sequences
    )


def reason(kind, path):
    return set(
        clip_features(Recording(EXTRACTORS[kind], Path(path)), Extraction()).lacking.values()
    ).pop()


def test_rotation_a_varying_frame_rate_and_a_cut_change_nothing():
    plain = tracked(write_video("plain.mp4", talker(0)))
    np.testing.assert_allclose(plain["time"], np.arange(30) / 10)
    assert plain["texture"].shape == (30, 48, 48)
    sideways = write_video("phone.mp4", np.rot90(talker(0), 1, axes=(1, 2)), rotation=-90)
    kept = [place for place in range(75) if place < 30 or place % 5 in (0, 2)]
    uneven = write_video("uneven.mp4", talker(0)[kept], np.array(kept) / 25)
    for video in (sideways, uneven):
        np.testing.assert_allclose(
            tracked(video)["landmarks"][:29], plain["landmarks"][:29], atol=0.01
        )
    part = tracked("plain.mp4", start=2.2, end=2.8)
    np.testing.assert_allclose(part["landmarks"], plain["landmarks"][22:28], atol=0.01)


def test_tilting_the_picture_changes_the_roll_and_not_the_aligned_face():
    turned = [np.asarray(Image.fromarray(picture).rotate(-20)) for picture in talker(1)[:25]]
    plain, tilted = (tracked(write_video("v.mp4", own)) for own in (talker(1)[:25], turned))
    assert np.degrees(tilted["cues"] - plain["cues"])[:, -1].mean() == pytest.approx(20, abs=2)
    np.testing.assert_allclose(tilted["shape"], plain["shape"], atol=0.02)
    assert np.corrcoef(tilted["texture"].ravel(), plain["texture"].ravel())[0, 1] > 0.9


def test_one_face_is_followed_even_when_it_comes_late_and_vanishes_for_a_while():
    main, other = talker(0).copy(), np.zeros_like(talker(1))
    main[:8] = main[35:50] = 0
    other[:, 40:232, 60:300] = [Image.fromarray(p).resize((240, 192)) for p in talker(1)]
    found = tracked(write_video("two.mp4", np.concatenate([other, main], axis=2)))
    assert found["landmarks"][..., 0].min() > 0.5
    assert 19 <= len(found["time"]) <= 21


@pytest.mark.parametrize(("comes", "leaves"), [(25, 60), (50, 75)])
def test_a_face_that_comes_between_searches_is_tracked_from_its_first_frame(comes, leaves):
    """The searches are at 0.8 s, at 1.6 s and on the last frame."""
    main, other = np.zeros_like(talker(0)), np.zeros_like(talker(1))
    main[comes:leaves] = talker(0)[comes:leaves]
    other[:, 72:216, 90:270] = [Image.fromarray(p).resize((180, 144)) for p in talker(1)]
    found = tracked(write_video("two.mp4", np.concatenate([other, main], axis=2)))
    np.testing.assert_allclose(found["time"], np.arange(comes / 2.5, leaves / 2.5) / 10)
    assert found["landmarks"][..., 0].min() > 0.5


@needs("rlt")
@pytest.mark.parametrize("stands_aside", [False, True])
def test_a_cut_to_another_person_is_left_out(stands_aside):
    with av.open(DATA / "rlt/clips/trial_lie_001.mp4") as media:
        frames = itertools.islice(media.decode(video=0), 15)
        other = [ImageOps.fit(frame.to_image(), (360, 288)) for frame in frames]
    pictures = talker(0).copy()
    pictures[30:45] = np.roll(other, 80 * stands_aside, axis=2)
    video = write_video("cuts.mp4", pictures)
    np.testing.assert_allclose(tracked(video)["time"], np.r_[0:12, 18:30] / 10)
    recording = Recording(EXTRACTORS["face"], video)
    assert (
        len(recording.extractor.extract(recording, Extraction(legacy=True)).sequences["time"]) > 27
    )


def test_one_steady_face_gives_the_cues_of_format_1():
    # The release that wrote format 1 gave these values for the first frame.
    released = {2: 0.18888, 5: 0.43132, 16: 0.06436, 23: 0.10141, 24: -0.29505, 29: -0.14258}
    first = tracked(TALKERS[0], end=0.3)["cues"][0]
    np.testing.assert_allclose(first[list(released)], list(released.values()), atol=2e-3)


def test_bad_videos_get_a_reason():
    write_video("dark.mp4", np.zeros((20, 64, 64, 3), np.uint8))
    assert reason("face", "dark.mp4") == "no face in any frame"
    assert reason("audio", "dark.mp4") == "no sound track"
    assert reason("face", write_wav("a.wav", voice())) == "no video track"
    for options in ({}, {"movflags": "faststart"}):
        whole = write_video("v.mp4", talker(0), **options).read_bytes()
        Path("cut.mp4").write_bytes(whole[: len(whole) // 2])
        assert "cut short" in reason("face", "cut.mp4")


@needs("rlt")
def test_pose_and_landmarks_agree_with_openfaces():
    ours = tracked(DATA / "rlt/clips/trial_lie_001.mp4")
    theirs = pd.read_csv(DATA / "rlt/openface/trial_lie_001.csv").iloc[::3][: len(ours["time"])]
    for cue in ("pose_Ry", "pose_Rz", "pose_Tx", "gaze_angle_x"):
        own = ours["cues"][:, cues.VIEWS["visual"].index(cue)]
        assert np.corrcoef(own, theirs[cue])[0, 1] > 0.75, cue
    sample = pd.read_csv(DATA / "format-samples/openface/of0x_no_face_id_no_gaze_angle.csv")
    points = sample.rename(columns=str.strip).filter(regex=r"^[xy]_\d+$").mean().to_numpy()
    shapes = [points[:68] + 1j * points[68:], tracked(TALKERS[0])["shape"].mean(axis=0) @ [1, 1j]]
    first, second = ((s - s.mean()) / np.linalg.norm(s - s.mean()) for s in shapes)
    assert len(layout.LANDMARKS_68) == 68
    assert abs(np.vdot(first, second)) > 0.985


def test_from_videos_to_predictions_with_trackers_kept_apart():
    Path("videos").mkdir()
    for number in range(4):
        for part in range(3):
            pictures = talker(number)[20 * part : 20 * part + 15]
            write_video(f"videos/s{number}_{'ab'[number % 2]}_{part}.mp4", pictures)
    table = dasuite.scan("videos", "{speaker}_{label}_{part}.mp4", "corpus.csv", quiet=True)
    features = dasuite.extract("corpus.csv", "f.csv", views=["visual"], preview=True, quiet=True)
    assert features.filter(like="visual.mediapipe_").shape == (12, 29 * 12)
    assert Image.open("f-faces-1.png").height > 12 * 100

    config = {
        "name": "faces",
        "source": {"table": "corpus.csv", "where": {"part": [0, 1]}},
        "target": {"table": "corpus.csv", "where": {"part": 2}},
        "folds": 2,
        "speakers": "shared",
        "studies": [{"method": "knn", "view": ["visual", "face"], "params": {"k": 1}}],
    }
    assert dasuite.sweep(config, quiet=True).studies["target/accuracy"][1] == 1
    dasuite.export("faces", study="visual", model="model", quiet=True)
    answers = dasuite.predict("model", "corpus.csv", quiet=True)

    for clip in range(12):
        openface_frames(seed=clip).to_csv(f"{clip}.csv")
    table.assign(openface=[f"{clip}.csv" for clip in range(12)]).to_csv("both.csv", index=False)
    pd.testing.assert_frame_equal(dasuite.predict("model", "both.csv", quiet=True), answers)
    pd.read_csv("both.csv").drop(columns="video").to_csv("files.csv")
    with pytest.raises(dasuite.InputError, match="gives openface's face cues"):
        dasuite.predict("model", "files.csv", quiet=True)
    config["source"]["table"] = "both.csv"
    assert "`extraction: {tracker: mediapipe}`" in refusal(config)
    assert len(planned(config | {"extraction": {"tracker": "mediapipe"}})) == 2


def test_dead_cues_are_left_out_except_for_what_format_1_stored():
    expressions = np.vstack([tracked(video, end=1)["cues"][:, :17] for video in TALKERS[:2]])
    peaks = dict(zip(cues.STAND_IN_VIEWS["fau"], expressions.max(axis=0), strict=True))
    assert tuple(cue for cue, peak in peaks.items() if peak < 1e-4) == cues.DEAD

    for name, first in (("source", 0), ("target", 2)):
        clips = [(n, start) for n in (first, first + 1) for start in (0, 0.4, 0.8)]
        rows = (f"{TALKERS[n]},s{n},{start > 0.5},{start},{start + 0.35}" for n, start in clips)
        Path(f"{name}.csv").write_text("\n".join(["video,speaker,label,start,end", *rows]))
    options = {"workers": 0, "quiet": True}
    dasuite.extract("source.csv", "older.csv", views=["fau"], settings={"legacy": True}, **options)
    assert pd.read_csv("older.csv").filter(like="visual.").shape[1] == 17 * 12
    config = {"name": "faces", "source": "older.csv", "target": "target.csv", "folds": 2}
    config["studies"] = [{"method": "knn", "view": "fau", "params": {"k": 1}}]
    assert planned(config)[0][0].study.views == {"fau": 15 * 12}

    stored = format_1.with_former_defaults(dasuite.SweepConfig.load(config | {"format": 1}))
    assert planned(stored)[0][0].study.views == {"fau": 17 * 12}
    shutil.unpack_archive(ROOT / "tests/samples/format-1.tar.xz", ".", filter="data")
    offered = EXTRACTORS["face"].offered(
        ["video"], [], Model.load(Path("sa-model")).card.extraction
    )
    assert len(offered) == 31 * 12


def test_models_are_downloaded_once_announced_and_checked(monkeypatch, tmp_path, capsys):
    for name, (address, _) in models._FILES.items():
        served = Path("site", address.partition("?")[0])
        served.parent.mkdir(parents=True)
        shutil.copyfile(DATA / "face-models" / name, served)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(models, "PUBLISHER", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("DASUITE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv(models.FOLDER_VARIABLE, "site")
        with pytest.raises(dasuite.InputError, match="no such file"):
            models.fetch_models()
        monkeypatch.delenv(models.FOLDER_VARIABLE)
        whole = served.read_bytes()
        served.write_bytes(whole[:-1])
        with pytest.raises(dasuite.InputError, match="does not have the SHA-256"):
            models.fetch_models()
        assert [file.name for file in models.model_folder().iterdir()] == [models.LANDMARKER]
        served.write_bytes(whole)
        models.fetch_models()
        server.shutdown()
    said = capsys.readouterr().err
    assert said.count("Downloading a face model") == 3
    assert f"{models.DETECTOR}?generation=1674261618323821" in said
    models.fetch_models()
    assert (models.model_folder() / models.DETECTOR).read_bytes() == whole
