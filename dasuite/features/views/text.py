"""The view `text`: embeddings of transcripts, by an ONNX model from Hugging Face or a folder."""

from typing import Any

import numpy as np

from dasuite.config.extraction import TEXT_MODEL, Extraction
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.features.extractor import TRANSCRIPT, Extractor, Recording
from dasuite.features.text.checkpoint import find_checkpoint
from dasuite.features.text.encoder import Encoder, load_encoder


class Text(Extractor):
    name, revision = "text", 1
    columns = (TRANSCRIPT,)
    depends_on = ("text_model", "text_revision")

    def feature_names(self, settings: Extraction) -> list[str]:
        return [f"e{index:04}" for index in range(_encoder(settings).width)]

    def follows_settings(self, feature: str) -> bool:
        return feature.startswith(f"{self.name}.e0")

    def pinned(self, settings: Extraction) -> Extraction:
        if settings.legacy:  # Its features must go on agreeing with tables that name no revision.
            return settings
        return settings.model_copy(update={"text_revision": _revision(settings)})

    def cache_key(self, settings: Extraction) -> dict[str, Any]:
        return {"text_revision": _revision(settings), "legacy": settings.legacy}

    def prepare(self, settings: Extraction) -> None:
        if settings.text_model != TEXT_MODEL and _encoder(settings).guesses_pooling:
            Reporter().say(
                f"The text model {settings.text_model} does not say how to pool its tokens, so "
                "their mean is taken. Its original's 1_Pooling/config.json, in its folder, would."
            )

    def extract(self, recording: Recording, settings: Extraction) -> np.ndarray:
        try:
            embed = _encoder(settings)
        except InputError as error:  # An InputError would be cached as a fault of the clip.
            raise OSError(str(error)) from error
        return embed(recording.text)


def encoder(name: str, revision: str | None = None, legacy: bool = False) -> Encoder:
    return load_encoder(find_checkpoint(name, revision, legacy), legacy)


def _encoder(settings: Extraction) -> Encoder:
    return encoder(settings.text_model, settings.text_revision, settings.legacy)


def _revision(settings: Extraction) -> str:
    return find_checkpoint(settings.text_model, settings.text_revision, settings.legacy).revision
