"""The convolutional encoders, the sparse layer and the rivals, on frames."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import (
    DATA,
    ROOT,
    architecture_of,
    artifact,
    config_for,
    needs,
    planned,
    refusal,
    restored,
    write_recordings,
)
from mlflow import MlflowClient
from sklearn.base import clone
from sklearn.linear_model import orthogonal_mp
from sklearn.metrics import balanced_accuracy_score

import dasuite
from dasuite.exporting.model import Model
from dasuite.methods import DANN, DSCNNNet, Framed, GhostNet
from dasuite.networks.frames import window_rows
from dasuite.networks.ksvd import ksvd, sparse_codes


def planted(rng, signals):
    atoms = rng.normal(size=(50, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    chosen = rng.permuted(np.tile(np.arange(50) < 3, (signals, 1)), axis=1)
    noise = 0.01 * rng.normal(size=(signals, 20))
    return atoms, chosen * rng.normal(size=chosen.shape) @ atoms + noise


def test_sparse_codes_equal_scikit_learns():
    atoms, signals = planted(np.random.default_rng(0), 200)
    theirs = orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=3).T
    np.testing.assert_allclose(sparse_codes(signals, atoms, 3), theirs, atol=1e-9)
    assert not sparse_codes(np.zeros((2, 20)), atoms, 3).any()


@pytest.mark.parametrize("seed", range(3))
def test_ksvd_recovers_a_planted_dictionary(seed):
    """The experiment of Aharon et al.: 50 atoms of 20 values, and 1,500 signals of three each."""
    atoms, signals = planted(rng := np.random.default_rng(seed), 1500)
    recovered = np.abs(atoms @ ksvd(signals, 50, 3, 80, rng).T).max(axis=1) > 0.99
    print(f"{recovered.sum()} of 50 atoms")
    assert recovered.mean() >= 0.9


def clips(count, seed, offset=0):
    """Simulated: class 1 has a tone in its sound, and a dark bar across its face."""
    rng, y, mel, face = np.random.default_rng(seed), np.arange(count) % 2, [], []
    for label in y:
        seconds = rng.uniform(0.5, 5)
        time = np.arange(0, seconds, 0.01)
        tone = 3 * label * (np.arange(40) // 5 == 2)
        mel.append({"time": time, "mel": rng.normal(size=(len(time), 40)) + tone + offset})
        time = np.arange(0, seconds, 0.1)
        crops = rng.integers(140, 180, size=(len(time), 48, 48))
        crops[:, 30:40, 10:38] -= 120 * label
        shape, relations = (rng.random((len(time), *size)) for size in ((68, 2), (25,)))
        face.append({"time": time, "texture": crops, "shape": shape, "relations": relations})
    return {"mel": mel, "face": face}, y


def padded(clip):
    return {part: np.r_[own, np.full((300, *own.shape[1:]), np.nan)] for part, own in clip.items()}


QUICK = {"feature_dim": 16, "epochs": 25, "learning_rate": 0.005}


@pytest.mark.parametrize(
    "method",
    [
        DANN(encoders=["conv1d"], fusion="concat", **QUICK),
        DANN(encoders=["dense", "dscnn", "scnn"], modalities=(3, 0, 0), **QUICK),
        DSCNNNet(**QUICK),
        GhostNet(**QUICK),
    ],
    ids=lambda method: " ".join(method._encoders(1)),
)
def test_it_learns_and_neither_padding_nor_the_batch_changes_a_prediction(method):
    (ours, y), (theirs, truth) = clips(16, 0), clips(12, 1, offset=0.3)
    vectors = np.random.default_rng(0).normal(size=(16, 3 * bool(method.modalities)))
    target = Framed.of(vectors[:12], **theirs)
    model = clone(method).fit(Framed.of(vectors, **ours), y, target)
    probabilities = model.predict_proba(target)
    assert model.score(target, truth) > 0.9
    longer = Framed.of(vectors[:12], **{view: map(padded, own) for view, own in theirs.items()})
    np.testing.assert_array_equal(model.predict_proba(longer), probabilities)
    for batch in ([5], [11, 0, 3]):
        np.testing.assert_allclose(model.predict_proba(target[batch]), probabilities[batch], 1e-9)
    np.testing.assert_array_equal(restored(model).predict_proba(target), probabilities)


def test_a_long_clip_is_bounded_and_its_faces_keep_in_step_with_its_sound():
    time, seen = np.arange(0, 1380, 0.01), np.arange(0, 1380, 0.1)
    face = {"time": seen, "texture": np.zeros((len(seen), 48, 48), np.uint8)}
    face |= {"shape": np.zeros((len(seen), 68, 2)), "relations": seen[:, None].repeat(25, axis=1)}
    framed = Framed.of(mel=[{"time": time, "mel": time[:, None].repeat(40, axis=1)}], face=[face])
    places = np.linspace(0, 1, 8)
    mel, faces = (
        own[0][window_rows(view, len(own[0]), places), -1] for view, own in framed.frames.items()
    )
    assert [len(own[0]) for own in framed.frames.values()] == [12_000, 240]
    assert (mel.min(), mel.max()) == (0, 1380)
    np.testing.assert_allclose(np.median(mel, axis=1), np.median(faces, axis=1), atol=1)


def test_the_paper_preset_has_the_published_shapes_and_trains():
    from dasuite.networks.neural.graph import weight_shapes

    frames, y = clips(4, 0)
    model = DANN.from_preset("paper", encoders=["dscnn", "scnn"], epochs=3)
    published = {"lam": 0.01, "batch_size": 32, "gradient_norm": 15, "learning_rate": 0.05}
    published |= {"dropout": 0.1, "label_smoothing": 0.05, "feature_dim": 300}
    assert published.items() <= model.get_params().items()
    X = Framed.of(**frames)
    assert len(set(model.fit(X, y, X).pipeline_.curves()[:, 0])) == 3

    def shapes(model, *names):
        return [weight_shapes(architecture_of(model))[name] for name in names]

    assert shapes(model, *(f"scnn1/{depth}/filter" for depth in range(4))) == [
        (3, 3, inputs, outputs)
        for inputs, outputs in ((48, 256), (256, 512), (512, 512), (512, 512))
    ]
    separable = shapes(model, *(f"dscnn0/{depth}/depthwise" for depth in range(3)))
    assert {size[:2] for size in separable} == {(3, 3)}
    outputs = shapes(model, "encoder0/bias", "encoder1/bias", "fusion/bias")
    assert outputs == [(300,)] * 3
    assert len(set(shapes(model, "domain0/hidden/kernel", "domain1/hidden/kernel"))) == 1

    rival = DSCNNNet.from_preset("paper", epochs=1).fit(X, y)
    layers = [f"dscnn-net0/{name}/bias" for name in ("residual0", "residual1", *range(4))]
    assert shapes(rival, *layers) == [(64,), (64,), (128,), (160,), (256,), (300,)]


def test_maps_lower_than_a_filter_are_padded_as_tensorflow_would():
    from dasuite.networks.neural.layers import Layers, tf

    rng = np.random.default_rng(0)
    weights = {"c/filter": tf.constant(rng.normal(size=(3, 3, 2, 4))), "c/bias": np.zeros(4)}
    for height in (1, 2):
        maps = tf.constant(rng.normal(size=(3, height, 8, 2)))
        ours = Layers(lambda name, _: weights[name]).convolve("c", maps, 4, (3, 3), (2, 1))
        np.testing.assert_allclose(ours, tf.nn.conv2d(maps, weights["c/filter"], (2, 1), "SAME"))


def test_networks_on_frames_sweep_export_and_predict():
    lab, court = write_recordings("lab"), write_recordings("court", offset=20)
    quick = {"feature_dim": 8, "epochs": 12, "learning_rate": 0.01}
    studies = [
        {"method": "dann", "view": "mel+pose", "params": quick | {"encoder": ["dense", "dscnn"]}},
        {"method": "dscnn-net", "params": quick},
    ]
    config = {"name": "one", "source": lab, "target": court, "studies": studies, "folds": 2}
    result = dasuite.sweep(config, workers=1, quiet=True)
    again = dasuite.sweep(config | {"name": "two"}, workers=2, quiet=True)
    same = (own.trials.drop(columns="run_id") for own in (result, again))
    pd.testing.assert_frame_equal(*same, check_exact=True)
    client, run = MlflowClient(result.store.location.uri), result.trials["run_id"][1]
    for name in ("label_loss", "domain_loss", "domain_accuracy/mel", "domain_accuracy/pose"):
        steps = sorted(point.step for point in client.get_metric_history(run, f"epoch/{name}"))
        assert steps == list(range(1, 13))

    dasuite.export("one", study="dscnn-net", model="model", quiet=True)
    ours = dasuite.predict("model", court, quiet=True)
    theirs = artifact(result, result.studies["run_id"][1]).query("domain == 'target'")
    np.testing.assert_allclose(ours["p_high"], theirs["p_high"], atol=1e-9)
    frames = dasuite.frames(court, "mel", quiet=True).values()
    as_json = [{part: own.tolist() for part, own in clip.items()} for clip in frames]
    served = Model.load(lab.parents[1] / "model").predict(pd.DataFrame({"mel": as_json}))
    np.testing.assert_array_equal(served["p_high"], ours["p_high"])

    dasuite.extract(court, "means.csv", views=["mel"], quiet=True)
    with pytest.raises(dasuite.InputError, match=r"means\.csv: the frames of `mel` need files"):
        dasuite.predict("model", "means.csv", quiet=True)
    means = config | {"target": "means.csv", "studies": [{"method": "dann", "view": "mel"}]}
    assert "`encoder: dense`" in refusal(means)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"method": "ghostnet", "view": "audio"}, "ghostnet reads the frames of the view `face`"),
        ({"method": "dann", "params": {"width": 1}}, "width does not apply to the view 'all'"),
        ({"method": "dann", "params": {"preset": "papre"}}, "Did you mean 'paper'?"),
        ({"method": "dann", "params": {"encoder": "dscnn"}}, "needs the view `mel`"),
    ],
)
def test_a_network_that_does_not_fit_its_view_is_refused(study, message):
    assert message in refusal(config_for(studies=[study]))


def test_a_preset_gives_way_to_what_the_sweep_file_says():
    params = {"Preset": "paper", "Learning_rate": [0.01, 0.1]}
    [(plan, _)] = planned(config_for(studies=[{"method": "dann", "params": params}]))
    points = [
        (p["learning_rate"], p["feature_dim"], p["optimizer"]) for p in plan.study.space.grid()
    ]
    assert points == [(0.01, 300, "sgd"), (0.1, 300, "sgd")]


@needs("ravdess")
def test_dscnn_learns_emotion_of_unseen_speakers():
    table = pd.read_csv(DATA / "ravdess" / "corpus.csv")
    X = Framed.of(mel=dasuite.frames(DATA / "ravdess" / "corpus.csv", "mel", quiet=True).values())
    y, seen = table["label"].to_numpy(str), pd.factorize(table["speaker"])[0] % 3 > 0
    model = DANN(encoders=["dscnn"], lam=0, epochs=50).fit(X[seen], y[seen])
    assert balanced_accuracy_score(y[~seen], model.predict(X[~seen])) > 0.55  # chance is 0.25


def test_the_experiments_say_what_a_corpus_lacks_before_any_runs():
    lab, court = write_recordings("lab"), write_recordings("court", offset=20)
    script = [sys.executable, ROOT / "experiments" / "bimodal_dann" / "run.py", lab, court]
    done = subprocess.run([*script, "--folds", "2", "--dry-run"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "the view 'face' needs a column `video`" in done.stderr
