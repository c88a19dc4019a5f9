import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, needs, openface_frames, planned, voice, write_recordings, write_wav
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import dasuite
from dasuite.config.extraction import Extraction
from dasuite.features import cues, smile, sound
from dasuite.features.attributes import AGGREGATES, CORRIDORS, MAX_LAG, summarise
from dasuite.features.clip import clip_features
from dasuite.features.extractor import Recording
from dasuite.features.views import EXTRACTORS
from dasuite.workers import Workers

DEFAULT_CALCULATORS = {
    "mean": None,
    "standard_deviation": None,
    "agg_autocorrelation": [{"f_agg": name, "maxlag": MAX_LAG} for name in AGGREGATES],
    "change_quantiles": [
        {"ql": low, "qh": high, "isabs": True, "f_agg": "mean"} for low, high in CORRIDORS
    ],
}


def assert_equal_to_tsfresh(frames):
    names, ours = summarise(frames, None)
    their_names, theirs = summarise(frames, DEFAULT_CALCULATORS)
    assert names == their_names
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("length", [1, 2, 3, 5, 40, 41, 42, 300, 1500])
def test_the_default_attributes_equal_tsfresh(length):
    noise = np.random.default_rng(length).normal(size=length)
    series = [noise, noise.cumsum(), np.full(length, 0.1), noise.round(), np.maximum(noise, 0)]
    assert_equal_to_tsfresh(np.column_stack([*series, 1e-7 * noise]))


@given(arrays(float, st.tuples(st.integers(1, 60), st.just(2)), elements=st.integers(-3, 3)))
def test_the_default_attributes_equal_tsfresh_on_series_full_of_ties(frames):
    assert_equal_to_tsfresh(frames / 10)


def test_the_views_have_the_published_sizes():
    sizes = {"audio": 58, "mfcc": 39, "egemaps": 23, "visual": 31, "fau": 17, "gaze": 8, "pose": 6}
    assert {view: len(members) for view, members in cues.VIEWS.items()} == sizes


def means(kind, path, **part):
    clip = clip_features(Recording(EXTRACTORS[kind], Path(path), **part), Extraction())
    assert not clip.lacking
    return pd.Series(clip.values[::12], EXTRACTORS[kind].cues)


def reason(kind, path, **part):
    return set(
        clip_features(
            Recording(EXTRACTORS[kind], Path(path), **part), Extraction()
        ).lacking.values()
    )


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_egemaps_cues_are_opensmiles_own():
    import opensmile

    write_wav("a.wav", voice())
    tool = opensmile.Smile(
        opensmile.FeatureSet.eGeMAPSv01b, opensmile.FeatureLevel.LowLevelDescriptors
    )
    theirs = tool.process_file("a.wav").astype(float).mean()
    np.testing.assert_allclose(means("audio", "a.wav")[theirs.index], theirs, rtol=1e-6)


@pytest.mark.parametrize("config", [smile.EGEMAPS, smile.MFCC])
@pytest.mark.parametrize("seconds", [9, 10, 11.5])
def test_a_long_recording_read_in_pieces_gives_the_frames_of_the_whole(
    monkeypatch, config, seconds
):
    syllables = [
        voice(120 + 9 * n, 0.5, seed=n) * np.hanning(8000) for n in range(int(2 * seconds))
    ]
    signal = np.concatenate(syllables).astype(np.float32)[np.newaxis]
    whole = smile.descriptors(config, signal)
    monkeypatch.setattr(smile, "PIECE_SECONDS", 4)
    assert np.isclose(smile.descriptors(config, signal), whole, rtol=1e-4, atol=1e-4).mean() > 0.999


def test_mfcc_zero_alone_follows_loudness():
    quiet, loud = (means("audio", write_wav("a.wav", gain * voice())) for gain in (0.5, 1))
    # Doubling raises each of 26 log powers by log 4, and HTK's DCT scales their sum by √(2/26).
    assert loud["mfcc0"] - quiet["mfcc0"] == pytest.approx(np.log(4) * np.sqrt(52), abs=0.02)
    assert loud["mfcc12"] == pytest.approx(quiet["mfcc12"], abs=0.05)


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16_000, 2), (48_000, 2), (44_100, 1)])
def test_sound_is_mixed_to_mono_at_16_khz(rate, channels):
    write_wav("a.wav", np.tile(voice(rate=rate), (channels, 1)), rate)
    signal = sound.read_sound(Recording(EXTRACTORS["audio"], Path("a.wav")))
    np.testing.assert_allclose(signal[100:-100], voice()[100:-100], atol=0.02)
    semitones = 12 * np.log2(150 / 27.5)
    assert means("audio", "a.wav")["F0semitoneFrom27.5Hz_sma3nz"] == pytest.approx(semitones, abs=1)


def test_start_and_end_cut_a_clip_out():
    part = voice(220)
    write_wav("long.wav", np.r_[voice(100, 1.5), part, voice(100)])
    cut = means("audio", "long.wav", start=1.5, end=2.5)
    pd.testing.assert_series_equal(cut, means("audio", write_wav("part.wav", part)))


def test_bad_sound_gets_a_reason():
    assert reason("audio", write_wav("a.wav", np.zeros(16_000))) == {"silent"}
    assert reason("audio", write_wav("a.wav", voice()[:300])) == {"less than 0.1 s of sound"}
    assert "past the end" in reason("audio", write_wav("a.wav", voice()), start=5).pop()
    for content, why in ((b"", "the file is empty"), (b"not sound at all", "cannot be decoded")):
        Path("b.mp4").write_bytes(content)
        assert why in reason("audio", "b.mp4").pop()


def face_vector(frames):
    frames.to_csv("f.csv", index=False)
    return clip_features(Recording(EXTRACTORS["openface"], Path("f.csv")), Extraction()).values


def test_face_features_do_not_depend_on_the_frame_rate():
    np.testing.assert_allclose(face_vector(openface_frames(10)), face_vector(openface_frames(30)))


def test_failed_frames_are_dropped_and_other_faces_ignored():
    frames = openface_frames(10)
    failed = frames.index.isin(range(10, 20))
    expected = summarise(frames.loc[~failed, list(cues.VIEWS["visual"])].to_numpy(), None)[
        1
    ].ravel()
    np.testing.assert_allclose(face_vector(frames[~failed]), expected)
    frames.loc[failed, "success":] = 0
    np.testing.assert_allclose(face_vector(frames), expected)
    passer_by = openface_frames(10, seed=1).head(8).assign(face_id=1)
    np.testing.assert_allclose(face_vector(pd.concat([passer_by, frames])), expected)


def test_a_bad_openface_file_gets_a_reason():
    frames = openface_frames()
    for spoilt, why in [
        (frames.assign(success=0), "no face in any frame"),
        (frames.drop(columns=list(cues.GAZE)), "no gaze columns"),
        (frames.head(4), "tracked too briefly"),
        (frames.drop(columns="timestamp"), "no timestamp column"),
        (frames.assign(pose_Tx="x"), "row 2, column 'pose_tx': 'x' is not a number"),
    ]:
        spoilt.to_csv("f.csv", index=False)
        assert why in reason("openface", "f.csv").pop()


def test_extract_writes_the_same_views_as_the_recordings_give(monkeypatch):
    tables = write_recordings("lab"), write_recordings("court", offset=20)
    write_wav("lab/3.wav", np.zeros(8000))
    features = dasuite.extract(tables[0], "lab.csv", quiet=True)
    dasuite.extract(tables[1], "court.parquet", quiet=True)
    assert features.shape == (12, 4 + 1068)
    assert set(features["meta.room"]) == {"007"}

    # Everything is cached by content, so a copy under another name needs no worker.
    shutil.copytree("lab", "copy")
    monkeypatch.setattr(Workers, "submit", None)
    views = [*cues.VIEWS, "audio+visual"]
    sweep = {"name": "t", "folds": 2, "studies": [{"method": "knn", "view": views}]}
    direct = planned(sweep | {"source": "copy/corpus.csv", "target": tables[1]})
    written = planned(sweep | {"source": "lab.csv", "target": "court.parquet"})
    assert [p.study.data for p, _ in direct] == [p.study.data for p, _ in written]
    assert [arrays[0].X.shape[1] // 12 for _, arrays in direct] == [58, 39, 23, 31, 17, 8, 6, 89]
    assert direct[0][0].data.table.left_out == [("source", "3", "silent")]


def test_named_calculators_go_to_tsfresh_and_never_mix_with_others():
    frames = openface_frames(10)
    frames.to_csv("f.csv", index=False)
    Path("c.csv").write_text("openface\nf.csv\n")
    default = dasuite.extract("c.csv", quiet=True)
    settings = {"calculators": ["skewness", {"quantile": {"q": "0.25"}}]}
    [row] = dasuite.extract("c.csv", settings=settings, quiet=True).to_dict("records")
    assert default.shape == (1, 1 + 31 * 12)
    assert row["visual.pose_Rx__skewness"] == pytest.approx(frames["pose_Rx"].skew())
    assert row["visual.AU45_r__quantile__q_0.25"] == pytest.approx(frames["AU45_r"].quantile(0.25))
    assert "skewness" in row["meta.extraction"]


def test_extract_never_overwrites_its_input():
    Path("c.csv").write_text("audio\nx.wav\n")
    with pytest.raises(dasuite.InputError, match="is an input"):
        dasuite.extract("c.csv", "c.csv")


@needs("rlt")
def test_real_videos_and_openface_files():
    assert np.isfinite(means("audio", DATA / "rlt/clips/trial_lie_001.mp4")).all()
    assert reason("openface", DATA / "rlt/openface/trial_truth_041.csv") == {"no face in any frame"}
    assert reason("openface", DATA / "rlt/openface/trial_truth_004.csv") == {"no gaze columns"}
    path = DATA / "rlt/openface/trial_lie_002.csv"
    every_frame = pd.read_csv(path).query("success == 1")[list(cues.VIEWS["visual"])]
    assert ((means("openface", path) - every_frame.mean()).abs() < 0.05 * every_frame.std()).all()
