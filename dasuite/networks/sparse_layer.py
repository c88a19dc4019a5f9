"""The `scnn` encoder's first layer: each patch of a face crop as a sparse code."""

import numpy as np

from dasuite.networks.frames import CROP, GEOMETRY, Framed
from dasuite.networks.ksvd import ksvd, sparse_codes

PATCH, ATOMS, NONZERO = 6, 48, 3
CELLS = CROP // PATCH
CODED_WIDTH = CELLS**2 * ATOMS + GEOMETRY
_CROPS_TO_LEARN_FROM, _PATCHES_TO_LEARN_FROM, _ROUNDS = 256, 3000, 8


def learn_dictionary(training: Framed, rng: np.random.Generator) -> np.ndarray:
    lengths = np.array([len(frames) for frames in training.frames["face"]])
    clips = rng.integers(len(training), size=_CROPS_TO_LEARN_FROM)
    drawn = zip(clips, rng.integers(lengths[clips]), strict=True)
    patches = _patches(np.stack([training.read("face", clip, frame) for clip, frame in drawn]))
    sample = rng.choice(patches, _PATCHES_TO_LEARN_FROM, replace=False)
    return ksvd(sample.astype(float), ATOMS, NONZERO, _ROUNDS, rng).astype(np.float32)


def coded(frames: np.ndarray, dictionary: np.ndarray) -> np.ndarray:
    """Face frames with each crop replaced by its map of codes, cells × cells × atoms."""
    codes = sparse_codes(_patches(frames), dictionary, NONZERO)
    return np.hstack([codes.reshape(len(frames), -1), frames[:, -GEOMETRY:]])


def _patches(frames: np.ndarray) -> np.ndarray:
    cells = frames[:, :-GEOMETRY].reshape(-1, CELLS, PATCH, CELLS, PATCH)
    return cells.swapaxes(2, 3).reshape(-1, PATCH**2)
