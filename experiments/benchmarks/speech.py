"""The `speech` view against transformers' own Whisper path, which pads every clip to 30 s."""

import argparse
import os
import time
from collections.abc import Callable

import numpy as np
import torch
import transformers

from dasuite.config.extraction import Extraction
from dasuite.features.sound import RATE
from dasuite.features.speech.checkpoint import find_checkpoint
from dasuite.features.speech.encoder import Encoder
from dasuite.features.views.speech import Speech

TARGET, SHORT_SECONDS = 10, 3
REPEATS = 3


def cpu_seconds(embed: Callable[[np.ndarray], np.ndarray], seconds: float) -> float:
    """The least of a few runs. The clip is noise, since its content does not affect the time."""
    signal = np.random.default_rng(0).normal(0, 0.1, round(seconds * RATE)).astype(np.float32)
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        embed(signal)
        times.append(time.process_time() - started)
    return min(times)


def compare(name: str) -> bool:
    settings = Speech().pinned(Extraction(speech_model=name))
    checkpoint, layers = find_checkpoint(name, settings.speech_revision), settings.speech_layers
    unpadded = Encoder(checkpoint, tuple(layers))
    preprocess = transformers.WhisperFeatureExtractor.from_pretrained(checkpoint.folder)
    model = transformers.WhisperModel.from_pretrained(checkpoint.folder).encoder

    @torch.inference_mode()
    def padded(signal: np.ndarray) -> np.ndarray:
        inputs = preprocess(signal, sampling_rate=RATE, return_tensors="pt")
        states = model(**inputs, output_hidden_states=True).hidden_states
        return np.concatenate([states[layer][0].mean(dim=0) for layer in layers])

    baseline, is_met = cpu_seconds(padded, SHORT_SECONDS), True
    for seconds in (1, 2, SHORT_SECONDS, 5, 10, 30):
        cost = cpu_seconds(unpadded, seconds)
        print(f"{name:22}{seconds:4} s{cost:9.3f} s{baseline:8.2f} s{baseline / cost:9.1f}x")
        is_met &= seconds > SHORT_SECONDS or baseline / cost >= TARGET
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", default=["openai/whisper-base", "openai/whisper-small"]
    )
    torch.set_num_threads(1)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # CPU time is compared, also where there is a GPU.
    transformers.logging.disable_progress_bar()
    print(f"{'model':22}{'clip':>6}{'dasuite':>11}{'padded':>10}{'speed-up':>10}")
    if slow := [name for name in parser.parse_args().models if not compare(name)]:
        raise SystemExit(f"Under {TARGET}x on clips of up to {SHORT_SECONDS} s: {', '.join(slow)}")


if __name__ == "__main__":
    main()
