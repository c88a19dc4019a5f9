"""The view `text`: embeddings of transcripts, by an ONNX model from Hugging Face or a folder."""

import contextlib
import functools
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from dasuite.config.extraction import TEXT_MODEL, Extraction
from dasuite.console import Reporter
from dasuite.errors import InputError, require_extra
from dasuite.features.extractor import TRANSCRIPT, Extractor, Recording

_NETWORKS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_TOKENS_AT_ONCE = 256


class Encoder:
    def __init__(self, name: str) -> None:
        require_extra("text", "The view `text`")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        folder = Path(name) if Path(name).is_dir() else _from_hub(name)
        network = next((folder / file for file in _NETWORKS if (folder / file).is_file()), None)
        if network is None or not (folder / _TOKENIZER).is_file():
            raise InputError(
                f"The text model {name!r} needs tokenizer.json and {' or '.join(_NETWORKS)}. "
                f"Name an ONNX export of it, as {TEXT_MODEL} is."
            )
        self.files = network, folder / _TOKENIZER
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(self.files[1]))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._encode = tokenizer.encode
        marked, plain = (list(self._encode("a", add_special_tokens=on).ids) for on in (True, False))
        start = marked.index(plain[0])
        self._opening, self._closing = marked[:start], marked[start + len(plain) :]
        pooling = folder / _POOLING
        settings = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        self._first_token_only = bool(settings.get("pooling_mode_cls_token"))
        self.width = len(self("text"))

    def __call__(self, text: str) -> np.ndarray:
        """Embed a text as a unit vector. A long one is read in pieces, weighted by length."""
        opening, closing = self._opening, self._closing
        body = self._encode(text, add_special_tokens=False).ids
        count = max(1, -(-len(body) // (_TOKENS_AT_ONCE - len(opening) - len(closing))))
        pieces = [
            np.r_[opening, piece, closing].astype(np.int64) for piece in np.array_split(body, count)
        ]
        total = np.sum([len(piece) * self._pooled(piece) for piece in pieces], axis=0)
        return total / np.linalg.norm(total)

    def _pooled(self, ids: np.ndarray) -> np.ndarray:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {
            node.name: given.get(node.name, np.zeros_like(ids))[np.newaxis]
            for node in self._session.get_inputs()
        }
        tokens = np.atleast_2d(self._session.run(None, inputs)[0][0]).astype(float)
        return tokens[0] if self._first_token_only else tokens.mean(axis=0)


encoder = functools.lru_cache(maxsize=1)(Encoder)


class Text(Extractor):
    name, revision = "text", 1
    columns = (TRANSCRIPT,)
    depends_on = ("text_model",)

    def feature_names(self, settings: Extraction) -> list[str]:
        return [f"e{index:04}" for index in range(encoder(settings.text_model).width)]

    def follows_settings(self, feature: str) -> bool:
        return feature.startswith(f"{self.name}.e0")

    def cache_key(self, settings: Extraction) -> dict[str, Any]:
        return {"text_model": settings.text_model, "files": encoder(settings.text_model).files}

    def extract(self, recording: Recording, settings: Extraction) -> np.ndarray:
        return encoder(settings.text_model)(recording.text)


def _from_hub(name: str) -> Path:
    """Return the model's folder, and download the model only if this machine lacks it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    try:
        tokenizer, *networks = (try_to_load_from_cache(name, f) for f in (_TOKENIZER, *_NETWORKS))
        if isinstance(tokenizer, str) and any(isinstance(file, str) for file in networks):
            return Path(tokenizer).parent
        Reporter().say(f"Downloading the text model {name} from huggingface.co.")
        folder = Path(hf_hub_download(name, _TOKENIZER)).parent
        for file in (_POOLING, *_NETWORKS):
            with contextlib.suppress(EntryNotFoundError):
                hf_hub_download(name, file)
                if file in _NETWORKS:
                    break
    except (OSError, ValueError, EntryNotFoundError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The text model {name!r} is no folder, and could not be had from Hugging Face: {cause}"
        ) from error
    return folder
