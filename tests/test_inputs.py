"""`is09`, `mel`, and files that other tools wrote."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, needs, openface_frames, voice, write_wav

import dasuite
from dasuite.config.extraction import Extraction
from dasuite.console import Reporter
from dasuite.corpora.table import CorpusTable
from dasuite.features import cues
from dasuite.features.batch import BatchExtractor
from dasuite.features.cache import FeatureCache
from dasuite.features.clip import clip_features
from dasuite.features.extractor import Recording
from dasuite.features.views import EXTRACTORS, mel
from dasuite.features.views.opensmile import OpenSmile
from dasuite.workers import Workers

SAMPLES = DATA / "format-samples"


def read(kind, path, **options):
    return clip_features(Recording(EXTRACTORS[kind], Path(path), **options), Extraction())


def test_is09_is_opensmiles_own():
    import opensmile

    theirs = opensmile.Smile(opensmile.FeatureSet.IS09).process_file(
        str(write_wav("a.wav", voice()))
    )
    assert list(theirs.columns) == EXTRACTORS["is09"].feature_names(Extraction())
    np.testing.assert_allclose(read("is09", "a.wav").values, theirs.iloc[0], rtol=1e-6)


def test_mel_equals_tensorflows():
    import tensorflow as tf

    signal = voice()
    power = np.abs(tf.signal.stft(signal, 400, 160, 512).numpy()) ** 2
    bank = tf.signal.linear_to_mel_weight_matrix(40, 257, 16_000, 0, 8000, tf.float64).numpy()
    np.testing.assert_allclose(
        mel.log_mel(signal, 16_000), np.log(power @ bank + mel.FLOOR), atol=1e-4
    )


def test_views_beyond_the_usual_are_written_when_asked_for():
    write_wav("a.wav", voice())
    write_wav("quiet.wav", np.zeros(8000))
    Path("c.csv").write_text("audio\na.wav\nquiet.wav\n")
    table = dasuite.extract("c.csv", views=["is09+mel"], quiet=True)
    assert table.notna().sum(axis=1).tolist() == [1 + 384 + 80, 1]
    frames = dasuite.frames("c.csv", "mel", quiet=True)
    assert {clip: own["mel"].shape for clip, own in frames.items()} == {"a": (98, 40)}
    assert table["mel.band05_mean"][0] == pytest.approx(frames["a"]["mel"][:, 4].mean())


def test_a_late_part_of_a_long_recording_is_found_by_seeking():
    part = voice(220)
    write_wav("long.wav", np.r_[voice(100, 20.5), part, voice(100)])
    cut = read("mel", "long.wav", start=20.5, end=21.5).values
    np.testing.assert_array_equal(cut, read("mel", write_wav("part.wav", part)).values)


def test_an_interrupted_extraction_goes_on_where_it_stopped(monkeypatch):
    clips = [
        Recording(EXTRACTORS["mel"], write_wav(f"{n}.wav", voice(300 + n)).resolve())
        for n in range(5)
    ]
    stored, put = [], FeatureCache.put

    def stopping(cache, key, clip):
        put(cache, key, clip)
        stored.append(key)
        if len(stored) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(FeatureCache, "put", stopping)
    with Workers(1) as workers, pytest.raises(KeyboardInterrupt):
        BatchExtractor(Extraction(), workers, Reporter(quiet=True))(clips)
    with Workers(1) as workers:
        found = BatchExtractor(Extraction(), workers, Reporter(quiet=True))(clips)
    assert len(stored) == len(set(stored)) == len(found) == 5


@needs("format-samples")
@pytest.mark.parametrize(
    ("name", "lacks"),
    [
        ("of0x_no_face_id_no_gaze_angle", set()),
        ("of22_gaze_only", {"no fau columns", "no pose columns"}),
        ("of22_pandas_resaved_label_column_failed_frames", {"no gaze columns"}),
        ("of22_pose_au_double_spaces", {"no gaze columns"}),
        ("of2_rlt_failed_frames", set()),
    ],
)
def test_openface_files_of_every_version(name, lacks):
    path = SAMPLES / "openface" / f"{name}.csv"
    if name.startswith("of0x"):
        assert "lacks real timestamps" in read("openface", path).lacking["pose_Rx"]
        frames = pd.read_csv(path, skipinitialspace=True)
        frames.assign(timestamp=frames["frame"] / 30).to_csv(path := Path("mended.csv"))
    clip = clip_features(Recording(EXTRACTORS["openface"], path), Extraction(face_rate=240))
    assert set(clip.lacking.values()) == lacks
    frames = pd.read_csv(path, skipinitialspace=True).query("success == 1")
    means = pd.Series(clip.values[::12], cues.VIEWS["visual"]).dropna()
    assert len(means) == 31 - len(clip.lacking)
    for cue in means.index.intersection(frames.columns):
        assert abs(means[cue] - frames[cue].mean()) <= 0.1 * frames[cue].std() + 1e-9, cue


@needs("rlt")
def test_gaze_angles_that_old_versions_lack_are_derived():
    path = DATA / "rlt/openface/trial_lie_002.csv"
    pd.read_csv(path).drop(columns=["gaze_angle_x", "gaze_angle_y"]).to_csv("old.csv")
    ours, theirs = (read("openface", file).values[::12] for file in ("old.csv", path))
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_the_misspelt_gaze_column_of_early_openface_is_read():
    frames = openface_frames().drop(columns=["gaze_angle_x", "gaze_angle_y"])
    frames.to_csv("late.csv", index=False)
    frames.rename(columns={"gaze_1_z": "gaze_2_z"}).to_csv("early.csv", index=False)
    early, late = (read("openface", file) for file in ("early.csv", "late.csv"))
    assert not early.lacking
    np.testing.assert_array_equal(early.values, late.values)


@pytest.mark.parametrize("junk", ["-nan(ind)", "1.#QNAN", "-nan", "inf", "1e300", "lost", ""])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}], ids=["point", "comma"])
def test_what_stands_in_a_failed_openface_frame_does_not_matter(junk, dialect):
    frames = openface_frames(10)
    frames.loc[10:19, "success"] = 0
    frames.to_csv("clean.csv", index=False, **dialect)
    spoilt = pd.read_csv("clean.csv", dtype=str, **dialect)
    spoilt.loc[10:19, ["face_id", "confidence", *cues.VIEWS["visual"]]] = junk
    spoilt.to_csv("spoilt.csv", index=False, **dialect)
    clean, spoilt = (read("openface", file) for file in ("clean.csv", "spoilt.csv"))
    assert not spoilt.lacking
    np.testing.assert_allclose(spoilt.values, clean.values)


def test_a_value_that_openface_could_not_compute_costs_only_its_frame():
    frames = openface_frames(10)
    frames.astype(object).assign(gaze_0_x=["-nan(ind)", *frames["gaze_0_x"][1:]]).to_csv("f.csv")
    means = pd.Series(read("openface", "f.csv").values[::12], cues.VIEWS["visual"])
    assert means["gaze_0_x"] == pytest.approx(frames["gaze_0_x"][1:].mean())
    assert means["pose_Rx"] == pytest.approx(frames["pose_Rx"].mean())


def smile_features(name, *views):
    Path("c.csv").write_text(f"opensmile\n{SAMPLES / 'opensmile' / name}\n")
    return dasuite.extract("c.csv", views=views, workers=1, quiet=True).iloc[0, 1:].astype(float)


@needs("format-samples")
def test_opensmile_files_by_clip_and_by_frame():
    is09 = smile_features("is09_functionals_crlf.arff", "is09")
    assert (len(is09), is09["is09.pcm_RMSenergy_sma_max"]) == (384, 0.1454419)
    emobase = smile_features("emobase_appended_rows.arff")
    assert (len(emobase), emobase.iloc[0]) == (988, 6.049482e-06)
    assert len(smile_features("made_here_egemaps_functionals.csv")) == 88
    frames = pd.read_csv(SAMPLES / "opensmile/made_here_egemaps_lld.csv", sep=";")
    means = smile_features("made_here_egemaps_lld.csv", "egemaps", "opensmile").filter(
        regex="__mean$"
    )
    np.testing.assert_allclose(
        means, [*frames[list(cues.EGEMAPS)].mean(), *frames.iloc[:, 2:].mean()]
    )

    with pytest.raises(dasuite.InputError, match="needs a row a frame"):
        smile_features("made_here_egemaps_functionals.csv", "egemaps")
    with pytest.raises(dasuite.InputError, match="use it as the corpus table"):
        smile_features("egemaps_emodb_with_class.arff")
    corpus = CorpusTable.read(SAMPLES / "opensmile/egemaps_emodb_with_class.arff")
    assert (len(corpus.ids), len(corpus.ready_features), corpus.labels.nunique()) == (535, 88, 7)


def test_one_opensmile_file_can_hold_every_clip():
    Path("all.csv").write_text("name;frameTime;x\n'a';0;1\n'b';0;2\n")
    values = [
        clip_features(Recording(OpenSmile(["x"]), Path("all.csv"), text=clip), Extraction())
        for clip in "bac"
    ]
    assert [clip.values.tolist() for clip in values] == [[2], [1], []]
    assert "none is named by this id" in values[2].lacking["opensmile"]


def extracted(rows, view="opensmile"):
    Path("c.csv").write_text("\n".join(rows))
    return dasuite.extract("c.csv", views=[view], workers=0, quiet=True).filter(like=f"{view}.")


@pytest.mark.parametrize("level", ["Functionals", "LowLevelDescriptors"])
def test_each_clip_gets_its_own_segment_of_the_python_packages_table(level):
    import audformat
    import opensmile

    files = ["ann/talk.wav", "bob/talk.wav"]
    for file, pitch in zip(files, (110, 330), strict=True):
        Path(file).parent.mkdir()
        write_wav(file, np.r_[voice(pitch, 0.5), voice(1.5 * pitch, 0.5)])
    clips = [(file, start, start + 0.5) for file in files for start in (0, 0.5)]
    spans = ([f"{clip[side]}s" for clip in clips] for side in (1, 2))
    index = audformat.segmented_index([str(Path(clip[0]).resolve()) for clip in clips], *spans)
    tool = opensmile.Smile("eGeMAPSv02", level)
    (theirs := tool.process_index(index)).to_csv("all.csv")

    rows = ["audio,start,end,opensmile", *(f"{f},{a},{b},all.csv" for f, a, b in clips[::-1])]
    ours = extracted(rows)[::-1]
    if level == "Functionals":
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
        no_segments = ["ann/talk.wav,0.2,0.7,all.csv", "ann/talk.wav,,,all.csv"]
        assert extracted([*rows, *no_segments]).notna().sum(axis=1).tolist() == [88] * 4 + [0, 0]
    else:
        means = theirs.to_numpy(float).reshape(4, -1, 25).mean(axis=1)
        np.testing.assert_allclose(ours.filter(regex="__mean$"), means, rtol=1e-5)


def test_long_opensmile_rows_are_segments_or_windows_as_the_clips_cut_them():
    Path("s.csv").write_text(
        "file,start,end,x\n" + "".join(f"a,{n},{n + 1},{n}\n" for n in range(6))
    )
    segments = extracted(["opensmile,start,end", "s.csv,0,4", "s.csv,4,5", "s.csv,5,"])
    np.testing.assert_array_equal(segments, [[np.nan], [4], [5]])
    windows = extracted(["opensmile,start,end", "s.csv,0,3", "s.csv,3,6"])
    assert windows["opensmile.x__mean"].tolist() == [1, 4]
    Path("t.csv").write_text("name;frameTime;x\n'a';0.2;1\n'b';0.7;2\n")
    assert extracted(["id,opensmile", "b,t.csv", "a,t.csv"])["opensmile.x"].tolist() == [2, 1]


def test_opensmiles_arff_is_read_under_the_name_csv():
    for name, pitch in (("a", 110), ("b", 220)):
        attributes = "name string", "F0_sma_amean numeric", "class numeric"
        header = "".join(f"@attribute {attribute}\n" for attribute in attributes)
        text = f"@relation openSMILE_features\n\n{header}\n@data\n\n'unknown',{pitch:e},?\n"
        Path(f"{name}.csv").write_text(text)
    features = extracted(["opensmile", "a.csv", "b.csv"])
    assert features.to_dict("list") == {"opensmile.F0_sma_amean": [110, 220]}
