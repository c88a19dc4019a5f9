"""`is09`, `mel`, `text`, and files that other tools wrote."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, config_for, needs, planned, small_pair, voice, write_wav

import dasuite
from dasuite.config.extraction import TEXT_MODEL, Extraction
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


@pytest.fixture
def encoder():
    from dasuite.features.views.text import encoder

    try:
        return encoder(TEXT_MODEL)
    except dasuite.InputError as error:
        pytest.skip(str(error))


def test_sentence_embeddings_carry_meaning_to_the_end_of_a_long_text(encoder):
    first, alike, other = map(
        encoder, ["I never took the money.", "I did not steal any cash.", "The garden is in bloom."]
    )
    assert (len(first), np.linalg.norm(first)) == (384, pytest.approx(1))
    assert first @ alike > 0.5 > 0.2 > first @ other
    long = encoder("The garden is in bloom. " * 150 + "I never took the money. " * 150)
    assert min(long @ first, long @ other) > 0.3


def test_transcripts_join_a_tables_own_features(encoder):
    source, target = small_pair()
    for table in (source, target):
        table["transcript"] = table["label"] + " words, take " + table["id"]
    source.loc[0, "transcript"] = ""
    studies = [{"method": "knn", "view": ["all", "audio+text"]}]
    settings = {"text_model": str(encoder.files[1].parent)}
    (plain, _), (joined, _) = planned(
        config_for(source, target, studies=studies, extraction=settings)
    )
    assert plain.study.views == {"all": 14}
    assert joined.study.views == {"audio": 8, "text": 384}
    assert joined.data.table.left_out == [("source", "simulated-lab-001", "no transcript")]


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
