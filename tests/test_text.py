"""The view `text`. The default model's network is given other settings, in a folder."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from helpers import config_for, planned, refusal, small_pair

import dasuite
from dasuite.config.extraction import TEXT_MODEL, TEXT_REVISION
from dasuite.features.views.text import encoder

WORDS = "I never took the money, and I do not know who did."
MODULES = [
    {"path": "", "type": "sentence_transformers.models.Transformer"},
    {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
]
POOLING, GENERAL = "1_Pooling/config.json", "config_sentence_transformers.json"
PROMPTED = {"prompts": {"task": "classification: "}, "default_prompt_name": "task"}
KNN = {"method": "knn", "view": "text", "params": {"k": 1}}


@pytest.fixture(scope="module", autouse=True)
def default():
    try:
        return encoder(TEXT_MODEL)
    except dasuite.InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def model(default):
    """A function that writes settings beside the network, and returns the folder's name."""
    Path("model/1_Pooling").mkdir(parents=True)
    Path("model/model.onnx").symlink_to(default.files[0])
    shutil.copyfile(default.files[1], "model/tokenizer.json")

    def with_settings(files):
        for name, settings in files.items():
            Path("model", name).write_text(json.dumps(settings))
        return str(Path("model").resolve())

    return with_settings


def embedded(name, **settings):
    pd.DataFrame({"transcript": [WORDS]}).to_csv("words.csv", index=False)
    settings["text_model"] = name
    table = dasuite.extract("words.csv", views=["text"], settings=settings, workers=0, quiet=True)
    return table.filter(like="text.").to_numpy()[0]


def with_transcripts():
    tables = small_pair(12)
    return [table.assign(transcript=table["label"] + " words, " + table["id"]) for table in tables]


def test_sentence_embeddings_carry_meaning_to_the_end_of_a_long_text(default):
    first, alike, other = map(
        default, ["I never took the money.", "I did not steal any cash.", "The garden is in bloom."]
    )
    assert (len(first), np.linalg.norm(first)) == (384, pytest.approx(1))
    assert first @ alike > 0.5 > 0.2 > first @ other
    long = default("The garden is in bloom. " * 150 + "I never took the money. " * 150)
    assert min(long @ first, long @ other) > 0.3
    assert default.files[1].parent.name == TEXT_REVISION


def test_transcripts_join_a_tables_own_features():
    source, target = with_transcripts()
    source.loc[0, "transcript"] = ""
    studies = [{"method": "knn", "view": ["all", "audio+text"]}]
    (plain, _), (joined, _) = planned(config_for(source, target, studies=studies, folds=2))
    assert plain.study.views == {"all": 14}
    assert joined.study.views == {"audio": 8, "text": 384}
    assert joined.data.table.left_out == [("source", "simulated-lab-001", "no transcript")]
    assert joined.extraction.text_revision == TEXT_REVISION


def test_a_model_is_read_as_sentence_transformers_reads_it(model):
    from sentence_transformers import SentenceTransformer

    try:
        peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    except OSError as error:
        pytest.skip(str(error))
    old_flags = {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}
    poolings = [{"pooling_mode": name} for name in peer[1].POOLING_MODES]
    poolings += [{"pooling_mode": ["mean", "cls"]}, {"pooling_mode_cls_token": True}, old_flags]
    for pooling in poolings:
        folder = model({POOLING: {"word_embedding_dimension": 384} | pooling})
        peer[1] = type(peer[1]).load(folder, subfolder="1_Pooling")
        np.testing.assert_allclose(embedded(folder), peer.encode(WORDS), atol=1e-5)

    peer.prompts, peer.default_prompt_name = PROMPTED.values()
    peer.truncate_dim, peer.max_seq_length = 100, 12
    peer.save(folder, create_model_card=False)
    # The limit holds two special tokens, two of the prompt, and eight of the text.
    pieces = ["one two three four five six seven eight", "red green blue black white grey pink tan"]
    theirs = peer.encode(pieces, normalize_embeddings=True)
    np.testing.assert_allclose(encoder(folder)(pieces[0]), theirs[0], atol=1e-5)
    assert encoder(folder)(" ".join(pieces)) @ theirs.sum(axis=0) == pytest.approx(
        np.linalg.norm(theirs.sum(axis=0)), abs=1e-3
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"modules.json": [*MODULES, {"type": "sentence_transformers.models.Dense"}]},
            "lacks these modules of it: Dense",
        ),
        ({"modules.json": MODULES}, f"lacks {POOLING}"),
        ({POOLING: {"pooling_mode": "attention"}}, "its pooling 'attention'"),
        ({POOLING: {"include_prompt": False}, GENERAL: PROMPTED}, "leaves its prompt out"),
        ({GENERAL: {"default_prompt_name": "absent"}}, "malformed"),
        ({POOLING: []}, "config.json: cannot be read"),
        ({"tokenizer.json": {}}, "tokenizer is damaged"),
    ],
)
def test_what_cannot_be_honoured_is_refused(model, files, cause):
    with pytest.raises(dasuite.InputError, match=cause):
        embedded(model(files))


def test_a_guess_at_the_pooling_is_announced(model, default, capsys):
    np.testing.assert_allclose(embedded(model({})), default(WORDS))
    assert "does not say how to pool" in capsys.readouterr().err


def test_features_of_another_revision_are_never_mixed(model, default):
    settings = {"text_model": model({POOLING: {"pooling_mode": "cls"}})}
    config = config_for(*with_transcripts(), studies=[KNN], extraction=settings, folds=2)
    options = {"views": ["text"], "workers": 0, "quiet": True}
    dasuite.extract("source.csv", "first.csv", settings=settings, **options)
    [(plan, _)] = planned(config | {"source": "first.csv"})

    model({POOLING: {"pooling_mode": "max"}})
    assert "different extraction settings" in refusal(config | {"source": "first.csv"})
    assert "has changed" in refusal(config | {"extraction": plan.extraction.model_dump()})
    # Format 1 took the mean for any pooling that it did not know.
    np.testing.assert_allclose(embedded(settings["text_model"], legacy=True), default(WORDS))

    older = dasuite.extract("source.csv", **options).drop(columns="meta.extraction")
    older.to_csv("older.csv", index=False)
    assert planned(config | {"source": "older.csv", "extraction": {}})


def test_a_download_that_breaks_off_is_never_taken_for_the_whole_model(model, monkeypatch):
    folder, commit = Path(model({POOLING: {"pooling_mode": "cls"}})), "c" * 40
    files = ["model.onnx", "tokenizer.json", POOLING]
    listing = SimpleNamespace(sha=commit, siblings=[SimpleNamespace(rfilename=f) for f in files])
    held, is_broken = {}, True

    def download(name, file, revision):
        assert revision == commit
        if is_broken and file == POOLING:
            raise ConnectionError("the line dropped")
        return held.setdefault(file, str(folder / file))

    monkeypatch.setattr(huggingface_hub, "model_info", lambda *_, **__: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(
        huggingface_hub,
        "try_to_load_from_cache",
        lambda name, file, revision=None: held.get(file) if revision == commit else None,
    )
    for _ in range(2):
        with pytest.raises(dasuite.InputError, match="the line dropped"):
            embedded("lab/encoder")
    is_broken = False
    np.testing.assert_allclose(embedded("lab/encoder"), encoder(str(folder))(WORDS))
    monkeypatch.setattr(huggingface_hub, "model_info", None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert len(embedded("lab/encoder", text_revision=commit)) == 384
