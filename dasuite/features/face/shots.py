"""Telling the shots of a clip's main person from those of other people, by the face's crop."""

import numpy as np

# Two crops that correlate this well show one person. On Real-Life Trial, one person's shots mostly
# reach 0.9, and those of two people mostly stay below 0.7.
_ALIKE = 0.75
_CROPS_A_SHOT = 32


def shows_main_person(crops: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Flag the frames of the shot whose face fills most of the clip, and of shots that look alike.

    Parameters
    ----------
    crops : ndarray of shape (n_frames, side, side)
        The aligned faces, in order of time.
    areas : ndarray of shape (n_frames,)
        How much of its picture each face covers.
    """
    # At half the size, a small turn of the head matters less.
    n_frames, half = len(crops), crops.shape[1] // 2
    looks = crops.reshape(n_frames, half, 2, half, 2).mean(axis=(2, 4)).reshape(n_frames, -1)
    looks -= looks.mean(axis=1, keepdims=True)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True).clip(1)
    cuts = 1 + np.flatnonzero(np.vecdot(looks[1:], looks[:-1]) < _ALIKE)
    is_kept, known = np.zeros(n_frames, bool), list[np.ndarray]()
    for shot in sorted(np.split(np.arange(n_frames), cuts), key=lambda s: -areas[s].sum()):
        sample = looks[np.unique(np.linspace(shot[0], shot[-1], _CROPS_A_SHOT).astype(int))]
        if not known or any((sample @ other.T).max() >= _ALIKE for other in known):
            is_kept[shot] = True
            known.append(sample)
    return is_kept
