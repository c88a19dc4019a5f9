"""A speech model's forward pass, as far as the last layer that is asked for."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import gelu
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from dasuite.features.pretrained import read_json
from dasuite.features.sound import RATE
from dasuite.features.speech.checkpoint import CONFIG, Checkpoint
from dasuite.workers.gpus import claim
from dasuite.workers.handles import ROLE

PIECE_SECONDS = 30  # Attention's time and memory grow with the square of this.


class Encoder:
    """The time means of a model's `layers`. Layer n is the output of the n-th block."""

    def __init__(self, checkpoint: Checkpoint, layers: tuple[int, ...]) -> None:
        checkpoint.fetch_weights()
        self._is_whisper = checkpoint.architecture == "whisper"
        self.device = _device()
        self._model = _load(checkpoint, max(layers)).to(self.device)
        # Dither is random noise, which would give a clip other features each time.
        given = checkpoint.preprocessing() | {"dither": 0.0}
        self._preprocess: Any
        if self._is_whisper:
            config = self._model.config
            given = {"feature_size": config.num_mel_bins} | given
            self._preprocess = transformers.WhisperFeatureExtractor.from_dict(given)
            # A piece ends where the position table does, and a position covers two mel frames.
            self._longest = 2 * config.max_source_positions * self._preprocess.hop_length
        else:
            self._preprocess = transformers.Wav2Vec2FeatureExtractor.from_dict(given)
            self._longest = PIECE_SECONDS * RATE
        self._means: list[torch.Tensor] = []
        blocks = self._model.layers if self._is_whisper else self._model.encoder.layers
        for layer in layers:
            blocks[layer - 1].register_forward_hook(self._keep_mean)

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        """A long signal is read in even pieces, which count by their length."""
        pieces = np.array_split(signal, math.ceil(len(signal) / self._longest))
        with _repeatable():
            return np.sum([len(piece) / len(signal) * self._embed(piece) for piece in pieces], 0)

    def _embed(self, piece: np.ndarray) -> np.ndarray:
        """One piece at a time: padding it to the length of others would change its features."""
        self._means.clear()
        inputs = self._preprocess(
            piece, sampling_rate=RATE, padding=False, truncation=False, return_tensors="pt"
        )
        if self._is_whisper:
            self._run_whisper(inputs["input_features"].to(self.device))
        else:
            self._model(inputs["input_values"].to(self.device))
        return torch.cat(self._means).cpu().numpy().astype(float)

    def _run_whisper(self, mel: torch.Tensor) -> None:
        """Whisper's own `forward` takes only 30 s, which for a short clip is mostly padding."""
        model = self._model
        frames = gelu(model.conv2(gelu(model.conv1(mel)))).transpose(1, 2)
        frames = frames + model.embed_positions.weight[: frames.shape[1]]
        for block in model.layers:
            frames = block(frames, None)

    def _keep_mean(self, block: Any, inputs: Any, output: Any) -> None:
        frames = output[0] if isinstance(output, tuple) else output  # WavLM adds its position bias.
        self._means.append(frames[0].mean(dim=0))


encoder = functools.lru_cache(maxsize=1)(Encoder)


@functools.cache
def _device() -> torch.device:
    """A worker takes a GPU only if it is meant to. A user's own process takes its current one."""
    role = os.environ.get(ROLE)
    if role == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device(f"cuda:{claim(torch.cuda.device_count())}" if role else "cuda")


def _load(checkpoint: Checkpoint, depth: int) -> Any:
    """The encoder's first `depth` blocks. Neither later ones nor a decoder are read."""
    defaults = transformers.AutoConfig.for_model(checkpoint.architecture)
    # Only the architecture's own settings are kept. Others can name code to download and run.
    known = defaults.to_dict().keys() - transformers.PreTrainedConfig().to_dict().keys()
    given = {k: v for k, v in read_json(checkpoint.folder / CONFIG).items() if k in known}
    config = type(defaults)(**given)
    config.num_hidden_layers = depth
    model_class: Any = transformers.MODEL_MAPPING[type(config)]
    renamed = None
    if checkpoint.architecture == "whisper":
        model_class, renamed = WhisperEncoder, {r"^(model\.)?encoder\.": ""}
    with _quiet():
        model, report = model_class.from_pretrained(
            checkpoint.folder,
            config=config,
            key_mapping=renamed,
            dtype=torch.float32,
            weights_only=True,
            local_files_only=True,
            output_loading_info=True,
        )
    # transformers fills absent weights with random numbers. Only training reads the mask's.
    if missing := sorted(set(report["missing_keys"]) - {"masked_spec_embed"}):
        raise OSError(f"it lacks weights such as {missing[0]}")
    return model


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Without this, each worker would draw a bar and list every weight that we leave unread."""
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


@contextlib.contextmanager
def _repeatable() -> Iterator[None]:
    """One thread, and no cuDNN, whose convolutions round to 10 bits on newer GPUs."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=False):
            yield
    finally:
        torch.set_num_threads(threads)
