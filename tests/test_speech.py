"""The view `speech`, on whisper-tiny and on small models with random weights."""

import contextlib
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, planned, refusal, small_pair, voice, write_recordings, write_wav

import dasuite
from dasuite.features.views import speech
from dasuite.workers import Workers
from dasuite.workers.handles import ROLE

KNN = {"method": "knn", "view": "speech", "params": {"k": 1}}
TINY = "openai/whisper-tiny"


def save_model(folder, architecture="whisper", seed=0, **changes):
    """Save a model of six blocks and width 16 with a head, and return it."""
    import torch
    import transformers

    torch.manual_seed(seed)
    if architecture == "whisper":
        sizes = {"d_model": 16, "encoder_layers": 6, "decoder_layers": 1}
        sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
        config = transformers.WhisperConfig(encoder_ffn_dim=32, decoder_ffn_dim=32, **sizes)
        config.update(changes)
        model = transformers.WhisperForConditionalGeneration(config)
        transformers.WhisperFeatureExtractor().save_pretrained(folder)
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 6, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 32, "conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
        config = transformers.AutoConfig.for_model(architecture, **sizes, **changes)
        model = transformers.AutoModelForCTC.from_config(config)
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    model.save_pretrained(folder)
    return model.eval()


def extract(table="clips.csv", output=None, views=("speech",), workers=0, **settings):
    settings = {"speech_model": "model"} | settings
    return dasuite.extract(
        table, output, views=list(views), settings=settings, workers=workers, quiet=True
    )


def embed(*signals, **settings):
    files = [write_wav(f"{index}.wav", signal) for index, signal in enumerate(signals)]
    pd.DataFrame({"audio": files}).to_csv("clips.csv", index=False)
    return extract(**settings).filter(like="speech.").to_numpy()


def sound(seconds, seed=0):
    """Simulated sound that changes over time, with the very values that a WAV file holds."""
    signal = voice(120 + 30 * seed, seconds, seed=seed)
    signal *= np.linspace(0.1, 1, len(signal))
    return np.round(signal * 32767) / 32767


def hidden_means(model, folder, signal, layers):
    import torch
    import transformers

    preprocess = transformers.AutoFeatureExtractor.from_pretrained(folder)
    inputs = preprocess(signal * 32767 / 32768, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        states = model(**inputs, output_hidden_states=True).hidden_states
    return np.concatenate([states[layer][0].mean(dim=0) for layer in layers])


def test_whispers_layers_are_transformers_own_on_30_seconds():
    import transformers

    signal = sound(30)
    [found] = embed(signal, speech_model=TINY, speech_layers=[3, 1])
    encoder = transformers.WhisperModel.from_pretrained(TINY).encoder
    np.testing.assert_allclose(found, hidden_means(encoder, TINY, signal, [1, 3]), atol=1e-4)


def test_a_short_clip_is_read_as_by_a_whisper_with_fewer_positions():
    import torch
    import transformers

    encoder, signal = save_model("model").model.encoder, sound(2)
    encoder.config.max_source_positions = 100
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(
        encoder.embed_positions.weight[:100]
    )
    transformers.WhisperFeatureExtractor(chunk_length=2).save_pretrained("short")
    expected = hidden_means(encoder, "short", signal, [2, 3, 4, 5])
    np.testing.assert_allclose(embed(signal)[0], expected, atol=1e-5)
    names = list(extract().filter(like="speech."))
    assert (names[0], names[-1]) == ("speech.layer02_0001", "speech.layer05_0016")


@pytest.mark.parametrize("architecture", ["wav2vec2", "hubert", "wavlm"])
@pytest.mark.parametrize("is_large", [False, True])
def test_the_wav2vec2_familys_layers_are_transformers_own(architecture, is_large):
    norms = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"} if is_large else {}
    model, signal = save_model("model", architecture, **norms), sound(1.3)
    # The shortest clip that any view takes is beside it, and must not change it.
    found, shortest = embed(signal, sound(0.1), speech_layers=[2, 3])
    np.testing.assert_allclose(found, hidden_means(model, "model", signal, [2, 3]), atol=1e-5)
    assert np.isfinite(shortest).all()


@pytest.mark.parametrize(
    ("architecture", "changes", "seconds"),
    [("wav2vec2", {}, 62), ("whisper", {}, 62), ("whisper", {"max_source_positions": 50}, 2.4)],
)
def test_a_long_recording_is_the_mean_of_its_pieces(architecture, changes, seconds):
    save_model("model", architecture, **changes)
    signal = sound(seconds)
    whole, *pieces = embed(signal, *np.array_split(signal, 3), speech_layers=1)
    np.testing.assert_allclose(whole, np.mean(pieces, axis=0), atol=1e-6)


def test_start_and_end_cut_a_clip_out():
    save_model("model")
    _, part = embed(sound(3), sound(3)[16_000:40_000])
    Path("clips.csv").write_text("audio,start,end\n0.wav,1,2.5\n")
    np.testing.assert_array_equal(extract().filter(like="speech.").iloc[0], part)


def test_the_cache_follows_the_weights_and_not_their_folder(monkeypatch):
    save_model("model")
    first = embed(sound(1))
    shutil.copytree("model", "moved")
    save_model("model", seed=1)
    assert np.abs(embed(sound(1)) - first).max() > 1e-3
    monkeypatch.setattr(speech.Speech, "extract", None)
    np.testing.assert_array_equal(embed(sound(1), speech_model="moved"), first)


def test_every_way_to_save_a_model_gives_the_same_features():
    import torch

    model = save_model("model", "wav2vec2")
    expected = embed(sound(1))
    model.wav2vec2.save_pretrained("shards", max_shard_size="20KB")
    model.config.save_pretrained("pickled")
    torch.save(model.state_dict(), "pickled/pytorch_model.bin")
    for folder in ("shards", "pickled"):
        np.testing.assert_array_equal(embed(sound(1), speech_model=folder), expected)

    Path("shards/preprocessor_config.json").write_text('{"do_normalize": false}')
    Path("pickled/processor_config.json").write_text(
        '{"feature_extractor": {"do_normalize": false}}'
    )
    plain, nested = (embed(sound(1), speech_model=folder) for folder in ("shards", "pickled"))
    np.testing.assert_array_equal(plain, nested)
    assert not np.array_equal(plain, expected)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_nothing_in_a_models_folder_is_run():
    import torch

    save_model("model", "wav2vec2")
    expected = embed(sound(1))
    config = json.loads(Path("model/config.json").read_text())
    config["auto_map"] = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    config |= dict.fromkeys(["attn_implementation", "_attn_implementation"], "flash_attention_2")
    Path("model/config.json").write_text(json.dumps(config))
    Path("model/custom.py").write_text("import os; os.mkdir('ran')")
    np.testing.assert_array_equal(embed(sound(1)), expected)

    Path("model/model.safetensors").unlink()
    torch.save({"weights": MakesAFolder()}, "model/pytorch_model.bin")
    with pytest.raises(dasuite.InputError, match="cannot load the speech model"):
        embed(sound(1))
    assert not Path("ran").exists()


def test_a_model_on_this_machine_is_used_without_the_network(monkeypatch, capsys):
    embed(sound(0.5), speech_model=TINY)
    capsys.readouterr()
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    assert np.isfinite(embed(sound(0.5), speech_model=TINY, speech_layers=2)).all()
    assert not attempts
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ({}, {"speech_layers": [2, 7]}, "layer 7, but .* has the layers 1 to 6"),
        ({}, {"speech_layers": [0]}, "greater than 0"),
        ({}, {"speech_layers": []}, "at least 1"),
        ({}, {"speech_model": "./no/such/folder"}, "neither a folder nor a name"),
        ({}, {"speech_model": "nobody/nothing"}, "is no folder, and could not be had"),
        ({}, {"speech_model": "."}, "config.json: cannot be read"),
        ({}, {"speech_revision": "0" * 24}, "has changed"),
        ({}, {"speech_revision": "main"}, "must be a whole commit hash"),
        ({"model_type": "bert"}, {}, "architecture 'bert'. These are supported: whisper"),
        ({"encoder_layers": "six"}, {}, "must be positive numbers"),
        ({"encoder_layers": 8}, {"speech_layers": 8}, "lacks weights such as layers.6"),
        ({"d_model": 32}, {}, "cannot load the speech model"),
    ],
)
def test_mistakes_are_named(config, settings, message, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    save_model("model")
    file = Path("model/config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | config))
    with pytest.raises(dasuite.InputError, match=message):
        embed(sound(1), **settings)


def test_an_export_keeps_its_weights_when_the_default_changes(monkeypatch):
    save_model("old")
    save_model("new", seed=1)
    lab, court = write_recordings("lab"), write_recordings("court", offset=20)
    monkeypatch.setattr(speech, "DEFAULT_MODEL", "old")
    config = {"name": "voices", "source": lab, "target": court, "studies": [KNN]}
    dasuite.sweep(config, workers=0, quiet=True)
    extract(court, "old.csv", speech_model=None, face_rate=5, speech_layers=[1, 2, 3, 4, 5])
    monkeypatch.setattr(speech, "DEFAULT_MODEL", "new")
    monkeypatch.setattr(speech, "DEFAULT_DEPTHS", [0.5])
    extract(court, "new.csv", speech_model=None, speech_layers=[2, 3, 4, 5])

    dasuite.export("voices", model="exported", quiet=True)
    predict = functools.partial(dasuite.predict, "exported", workers=0, quiet=True)
    pd.testing.assert_frame_equal(predict(court), predict("old.csv"))
    with pytest.raises(dasuite.InputError, match="extract them alike"):
        predict("new.csv")
    save_model("old", seed=2)
    with pytest.raises(dasuite.InputError, match="has changed"):
        predict(court)


def test_a_sweep_compares_only_the_settings_of_its_views():
    save_model("model")
    save_model("other", seed=1)
    lab, court = write_recordings("lab"), write_recordings("court", offset=20)
    source = extract(lab, "lab.csv", ["speech", "mel"])
    target = extract(court, "court.csv", ["speech", "mel"], speech_model="other")
    config = {"name": "voices", "source": "lab.csv", "target": "court.csv", "studies": [KNN]}
    assert "different extraction settings" in refusal(config)
    assert len(planned(config | {"studies": [KNN | {"view": "mel"}]})) == 1

    config["target"] = court
    assert "different extraction" in refusal(config | {"extraction": {"speech_model": "other"}})
    config["extraction"] = {"speech_model": "model", "face_rate": 5, "text_model": "unused"}
    [(plan, _)] = planned(config)
    assert plan.extraction.speech_revision in source["meta.extraction"][0]

    pd.concat([source[:6], target[6:]]).to_csv("lab.csv", index=False)
    assert "different extraction settings" in refusal(config)


def test_a_table_may_have_speech_columns_of_its_own():
    tables = (t.drop(columns="speaker").filter(regex="label|audio") for t in small_pair())
    source, target = (
        table.set_axis(["label", *(f"speech.rate{n}" for n in range(table.shape[1] - 1))], axis=1)
        for table in tables
    )
    [(plan, _)] = planned(config_for(source, target, studies=[KNN]))
    assert plan.extraction.speech_revision is None


def test_it_runs_beside_tensorflow_and_only_on_workers():
    save_model("model")
    lab, court = write_recordings("lab"), write_recordings("court", offset=20)
    dann = {"method": "dann", "view": "speech", "params": {"feature_dim": 8, "epochs": 2}}
    config = {"name": "both", "source": str(lab), "target": str(court), "studies": [KNN, dann]}
    config |= {"extraction": {"speech_model": "model"}}
    dann["trials"] = 1
    script = f"""
import sys, dasuite
assert not dasuite.extract("{lab}", views=["all"], workers=0).filter(like="speech").size
assert "huggingface_hub" not in sys.modules
assert len(dasuite.sweep({config}, workers=1).studies) == 2
assert not {{"torch", "transformers"}} & set(sys.modules)
dasuite.extract("{lab}", "by-worker.csv", views=["speech"], settings={config["extraction"]})
"""
    environment = os.environ | {"DASUITE_CACHE": "cache"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()
    by_worker = pd.read_csv("by-worker.csv").filter(like="speech.")
    np.testing.assert_array_equal(by_worker, extract(lab).filter(like="speech."))


def test_a_dask_worker_gives_the_same_features(monkeypatch):
    from distributed import LocalCluster

    save_model("model", "hubert")
    expected = embed(sound(1), sound(2))
    monkeypatch.setenv("DASUITE_CACHE", "cache")
    with contextlib.closing(LocalCluster(n_workers=1, dashboard_address=None)) as cluster:
        options = {"settings": {"speech_model": "model"}, "scheduler": cluster.scheduler_address}
        found = dasuite.extract("clips.csv", views=["speech"], quiet=True, **options)
    np.testing.assert_array_equal(found.filter(like="speech."), expected)


def test_the_cores_come_back_after_the_gpus():
    with Workers() as workers:
        cores = workers.count
        with workers.borrowing_gpus(lambda: cores + 1):
            assert (workers.count, workers.run(os.getenv, ROLE)) == (cores + 1, "gpu")
        assert (workers.count, workers.run(os.getenv, ROLE)) == (cores, "cpu")
