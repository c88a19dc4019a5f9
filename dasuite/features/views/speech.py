"""The view `speech`: time means of the middle layers of a pretrained speech model."""

import re
from typing import Any

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features.extractor import Extractor, Recording
from dasuite.features.speech.checkpoint import Checkpoint, find_checkpoint

DEFAULT_MODEL = "openai/whisper-small"
# Early layers describe the channel, and the last ones the words. These are shares of the depth.
DEFAULT_DEPTHS = (2 / 6, 3 / 6, 4 / 6, 5 / 6)


class Speech(Extractor):
    name, revision = "speech", 1
    packages = ("av",)
    depends_on = ("speech_model", "speech_layers", "speech_revision")
    extra, swept_by_default = "speech", True

    def feature_names(self, settings: Extraction) -> list[str]:
        checkpoint, layers = _chosen(settings)
        units = range(1, checkpoint.width + 1)
        return [f"layer{layer:02}_{unit:04}" for layer in layers for unit in units]

    def follows_settings(self, feature: str) -> bool:
        return bool(re.fullmatch(r"speech\.layer\d\d_\d{4}", feature))

    def pinned(self, settings: Extraction) -> Extraction:
        checkpoint, layers = _chosen(settings)
        values = checkpoint.name, list(layers), checkpoint.revision
        return settings.model_copy(update=dict(zip(self.depends_on, values, strict=True)))

    def cache_key(self, settings: Extraction) -> dict[str, Any]:
        # The features' names give the layers, and a folder that has moved keeps its revision.
        return {"speech_revision": _chosen(settings)[0].revision}

    def prepare(self, settings: Extraction) -> None:
        _chosen(settings)[0].fetch_weights()

    def count_gpus(self) -> int:
        import torch

        return torch.cuda.device_count() if torch.cuda.is_available() else 0

    def extract(self, recording: Recording, settings: Extraction) -> np.ndarray:
        from dasuite.features.sound import read_sound
        from dasuite.features.speech.encoder import encoder

        sound = read_sound(recording)
        try:
            embed = encoder(*_chosen(settings))
        except Exception as error:
            # This is never an InputError, which would be cached as a fault of the clip.
            cause = str(error).strip().partition("\n")[0]
            raise OSError(
                f"cannot load the speech model {settings.speech_model}: {cause}"
            ) from error
        return embed(sound)


def _chosen(settings: Extraction) -> tuple[Checkpoint, tuple[int, ...]]:
    checkpoint = find_checkpoint(settings.speech_model or DEFAULT_MODEL, settings.speech_revision)
    middle = (max(1, round(share * checkpoint.depth)) for share in DEFAULT_DEPTHS)
    layers = tuple(sorted(set(settings.speech_layers or middle)))
    if layers[-1] > checkpoint.depth:
        raise InputError(
            f"`speech_layers` asks for layer {layers[-1]}, but the speech model "
            f"{checkpoint.name!r} has the layers 1 to {checkpoint.depth}."
        )
    return checkpoint, layers
