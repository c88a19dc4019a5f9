"""Accuracy, AUC, weighted and macro F1, UAR and ROC curves, from class codes and probabilities.

scikit-learn's versions check their input for every class, which can double the time of a sweep.
The tests hold these equal to them.
"""

import numpy as np

NAMES = ("accuracy", "auc", "f1", "macro_f1", "uar")


def confusion(labels: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Count the clips, with a row for each true class and a column for each predicted one."""
    cells = np.bincount(labels * classes + predicted, minlength=classes * classes)
    return cells.reshape(classes, classes)


def uar(labels: np.ndarray, predicted: np.ndarray) -> float:
    """Return the unweighted average recall of the classes that occur."""
    support = np.bincount(labels)
    hits = np.bincount(labels, weights=labels == predicted)
    return float(np.mean(hits[support > 0] / support[support > 0]))


def score(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Return those metrics that are defined. A label of -1 marks a clip that has none."""
    labels, probabilities = labels[labels >= 0], probabilities[labels >= 0]
    if not len(labels):
        return {}
    predicted = probabilities.argmax(axis=1)
    counts = confusion(labels, predicted, probabilities.shape[1])
    hits, support = counts.diagonal(), counts.sum(axis=1)
    mentions = support + counts.sum(axis=0)
    f1 = 2 * hits / np.maximum(mentions, 1)
    metrics = {
        "accuracy": float(hits.sum() / len(labels)),
        "f1": float(f1 @ support / len(labels)),
        "macro_f1": float(f1[mentions > 0].mean()),
        "uar": uar(labels, predicted),
    }
    if curves := _class_curves(labels, probabilities):
        metrics["auc"] = float(np.mean([np.trapezoid(tpr, fpr) for fpr, tpr in curves.values()]))
    return metrics


def roc_curve(
    labels: np.ndarray, probabilities: np.ndarray, positive: int | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the false and true positive rates of `positive`, or else the one-vs-rest mean."""
    curves = _class_curves(labels[labels >= 0], probabilities[labels >= 0])
    if not curves:
        return None
    if positive is not None:
        return curves[positive]
    grid = np.linspace(0, 1, 201)
    mean = np.mean([np.interp(grid, fpr, tpr) for fpr, tpr in curves.values()], axis=0)
    return np.r_[0, grid], np.r_[0, mean]


def _class_curves(
    labels: np.ndarray, probabilities: np.ndarray
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    present = np.unique(labels).tolist()
    curves = {}
    for code in present if len(present) > 1 else ():
        # Averaged votes that should be equal can differ in their last digit, and must still tie.
        scores = probabilities[:, code].round(12)
        order = np.argsort(-scores)
        ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
        true_positives = np.append(0, np.cumsum(labels[order] == code)[ends])
        false_positives = np.append(0, ends + 1) - true_positives
        curves[code] = false_positives / false_positives[-1], true_positives / true_positives[-1]
    return curves
