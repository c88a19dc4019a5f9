"""Simulated audio-visual corpora with a known domain shift."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_FACTORS = 6
_CLIPS_A_SPEAKER = 4


def simulate_pair(
    clips: int = 120,
    widths: Mapping[str, int] | None = None,
    *,
    signal: float = 1.0,
    shift: float = 1.0,
    target_share: float = 0.5,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A source and a target table of simulated `deceptive` and `truthful` clips.

    Each modality is a noisy view of a few hidden factors. The label moves one of them by `signal`
    either way, and each speaker moves them all. With a `shift`, the target's equipment mixes the
    factors differently, and has its own gain and offset for every feature.
    """
    rng = np.random.default_rng(seed)
    widths = widths or {"audio": 60, "visual": 40}
    mixing = {name: rng.normal(size=(_FACTORS, width)) for name, width in widths.items()}
    speaker = np.arange(clips) // _CLIPS_A_SPEAKER

    def corpus(name: str, share: float, change: float) -> pd.DataFrame:
        deceptive = rng.permutation(clips) < round(share * clips)
        about = {
            "id": [f"simulated-{name}-{clip + 1:03}" for clip in range(clips)],
            "label": np.where(deceptive, "deceptive", "truthful"),
            "speaker": [f"{name}-speaker-{number + 1:02}" for number in speaker],
            "meta.sex": np.where(speaker % 2, "F", "M"),
        }
        blocks = [pd.DataFrame(about)]
        for modality, width in widths.items():
            factors = 0.8 * rng.normal(size=(clips, _FACTORS))
            factors += 0.5 * rng.normal(size=(speaker[-1] + 1, _FACTORS))[speaker]
            factors[:, 1] += np.where(deceptive, signal, -signal)
            factors[:, 0] *= 1.8  # the strongest factor says nothing about the label
            loadings = mixing[modality] + 0.8 * change * rng.normal(size=(_FACTORS, width))
            values = factors @ loadings + 3 * rng.normal(size=(clips, width))
            values *= np.exp(0.5 * change * rng.normal(size=width))
            values += change * (3 * rng.normal(size=width) + 2.5 * mixing[modality][1])
            names = [f"{modality}.simulated_{index + 1:03}" for index in range(width)]
            blocks.append(pd.DataFrame(values.round(4), columns=names))
        return pd.concat(blocks, axis=1)

    return corpus("lab", 0.5, 0.0), corpus("court", target_share, shift)
