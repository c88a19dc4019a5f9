"""Embedding a text with ONNX Runtime."""

import functools
import math
import os
from collections.abc import Callable

import numpy as np

from dasuite.features.text.checkpoint import TOKENIZER, Checkpoint
from dasuite.features.text.usage import POOLINGS, read_usage, refusal

_FINISHED = "sentence_embedding"  # An export with this output has applied all the model's modules.
_BY_TOKEN = ("last_hidden_state", "token_embeddings")
_INPUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "input_ids": np.asarray,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.arange(len(ids), dtype=np.int64),
}


class Encoder:
    """Embeds texts as the model's own settings say or, with `legacy`, as format 1 did."""

    def __init__(self, model: Checkpoint, legacy: bool = False) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self.usage = usage = read_usage(model, legacy)
        self.files = model.folder / model.files[0], model.folder / TOKENIZER
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:  # Neither library has a class of its own for all its errors.
            self._session = onnxruntime.InferenceSession(
                self.files[0], options, ["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_file(str(self.files[1]))
        except Exception as error:
            raise refusal(model, f"its network or tokenizer is damaged ({error})") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        marked, plain = list(self._tokenizer.encode("a").ids), self._ids("a")
        start = marked.index(plain[0])
        self._opening, self._closing = marked[:start], marked[start + len(plain) :]
        self._prompt = self._ids(usage.prompt.rstrip())
        self._room = usage.tokens - len(self._opening + self._closing + self._prompt)

        outputs = [node.name for node in self._session.get_outputs()]
        wanted = (_FINISHED,) if usage.other_modules or not usage.poolings else ()
        self._output = next((name for name in (*wanted, *_BY_TOKEN) if name in outputs), outputs[0])
        self.guesses_pooling = not usage.poolings and self._output != _FINISHED
        if usage.other_modules and self._output != _FINISHED:
            modules = ", ".join(usage.other_modules)
            raise refusal(model, f"its ONNX network lacks these modules of it: {modules}")
        if others := [node.name for node in self._session.get_inputs() if node.name not in _INPUTS]:
            raise refusal(model, f"its network needs the input {others[0]!r}")
        if self._room < 1:
            raise refusal(model, f"its limit of {usage.tokens} tokens leaves no room for a text")
        self.width = len(self("text"))

    def __call__(self, text: str) -> np.ndarray:
        """Embed a text as a unit vector. A long one is read in pieces, weighted by length."""
        # A tokenizer may join the end of the prompt to the text's first word.
        ids = self._ids(self.usage.prompt + text)
        prompt, body = ids[: len(self._prompt)], ids[len(self._prompt) :]
        pieces = [
            np.r_[self._opening, prompt, piece, self._closing].astype(np.int64)
            for piece in np.array_split(body, max(1, math.ceil(len(body) / self._room)))
        ]
        total = np.sum([len(piece) * self._pooled(piece) for piece in pieces], axis=0)
        return total[: self.usage.width] / np.linalg.norm(total[: self.usage.width])

    def _ids(self, text: str) -> list[int]:
        text = text.lower() if self.usage.lower_case else text
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _pooled(self, ids: np.ndarray) -> np.ndarray:
        inputs = {n.name: _INPUTS[n.name](ids)[np.newaxis] for n in self._session.get_inputs()}
        output = self._session.run([self._output], inputs)[0][0].astype(float)
        if output.ndim == 1:
            return output
        return np.concatenate([POOLINGS[name](output) for name in self.usage.poolings or ["mean"]])


load_encoder = functools.lru_cache(maxsize=1)(Encoder)
