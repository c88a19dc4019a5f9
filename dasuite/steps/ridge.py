"""Ridge regression as a classifier, and soft labels from its scores."""

import numpy as np
import scipy.linalg
from scipy.special import softmax

_SHARPNESS = 4.0  # Scores are brought to this deviation before they become soft labels.
_CENTRING_ROUNDS, _BALANCING_ROUNDS = 5, 50


def class_weights(y: np.ndarray) -> np.ndarray:
    """A weight for each row, so that classes weigh equally. Their mean is 1."""
    counts = np.bincount(y)
    return (len(y) / len(counts) / counts)[y]


def centred_one_hot(y: np.ndarray) -> np.ndarray:
    return np.eye(y.max() + 1)[y] - 1 / (y.max() + 1)


def source_scores(X_source: np.ndarray, y: np.ndarray, X_target: np.ndarray) -> np.ndarray:
    """The target's class scores by a ridge on the centred source, in whichever form is smaller."""
    root = np.sqrt(class_weights(y))[:, np.newaxis]
    X, Y = root * X_source, root * centred_one_hot(y)
    alpha = np.mean(np.vecdot(X_source, X_source)) or 1.0
    if len(X) < X.shape[1]:
        dual = scipy.linalg.solve(X @ X.T + alpha * np.eye(len(X)), Y, assume_a="pos")
        return X_target @ (X.T @ dual)
    gram = X.T @ X + alpha * np.eye(X.shape[1])
    return X_target @ scipy.linalg.solve(gram, X.T @ Y, assume_a="pos")


def soft_labels(scores: np.ndarray, shares: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Class probabilities, and the offset that was taken from the scores to get them.

    With known `shares`, the offset gives those. Otherwise it centres the scores on the mean of the
    predicted classes' means, which leaves the shares free.
    """
    offset = scores.mean(axis=0)
    gain = _SHARPNESS / ((scores - offset).std() or 1.0)
    for _ in range(_CENTRING_ROUNDS if shares is None else _BALANCING_ROUNDS):
        probabilities = softmax(gain * (scores - offset), axis=1)
        if shares is None:
            offset = class_centring_weights(probabilities) @ scores
        else:
            offset = offset + np.log((probabilities.mean(axis=0) + 1e-12) / (shares + 1e-12)) / gain
    return softmax(gain * (scores - offset), axis=1), offset


def class_centring_weights(probabilities: np.ndarray) -> np.ndarray:
    """Row weights whose weighted mean is the mean of the class means.

    Each class also gets one average row, so that an empty class pulls nowhere.
    """
    with_prior = probabilities + 1 / len(probabilities)
    return (with_prior / with_prior.sum(axis=0)).mean(axis=1)
