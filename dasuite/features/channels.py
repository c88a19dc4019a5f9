"""Mixing a recording's channels to one."""

from collections.abc import Iterator

import av
import numpy as np

# A player's downmix, scaled so that speech in the centre, or in left and right, keeps its level.
_WEIGHTS = {"FC": 1.0, "FL": 0.5, "FR": 0.5, "LFE": 0.0, "LFE2": 0.0}
_SURROUND_WEIGHT = 0.5**1.5
_USUAL_LAYOUTS = {6: "5.1", 8: "7.1"}  # Players assume these where a file names no channels.
# These are correlations between channels.
_OPPOSED, _ALIKE = -0.5, 0.9


def mix_to_mono(blocks: list[np.ndarray], layout: av.AudioLayout) -> Iterator[np.ndarray]:
    """Mix blocks of channels × samples by one set of weights. It empties the list as it goes."""
    weights = _weights(blocks, layout)[:, np.newaxis] if blocks else 1
    blocks.reverse()
    while blocks:
        yield (weights * blocks.pop()).sum(axis=0)


def _weights(blocks: list[np.ndarray], layout: av.AudioLayout) -> np.ndarray:
    count = layout.nb_channels
    weights = np.full(count, 1 / count, np.float32)
    if count == 1:
        return weights
    with np.errstate(all="ignore"):  # A silent channel has no correlation, and fails every test.
        covariance = sum(block.shape[1] * np.cov(block, bias=True) for block in blocks)
        deviations = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(deviations, deviations)
    names = [channel.name for channel in layout.channels]
    if "FL" not in names and count in _USUAL_LAYOUTS:
        names = [channel.name for channel in av.AudioLayout(_USUAL_LAYOUTS[count]).channels]
    if "FC" in names and not (correlation > _ALIKE).all():
        weights[:] = [_WEIGHTS.get(name, _SURROUND_WEIGHT) for name in names]
    # A microphone that is wired the other way round would cancel the others.
    for channel in range(1, count):
        with_earlier = np.sign(weights[:channel]) * np.nan_to_num(correlation[channel, :channel])
        if with_earlier[np.abs(with_earlier).argmax()] < _OPPOSED:
            weights[channel] *= -1
    return weights
