"""Time whole sweeps with our metrics and ROC curves, and with scikit-learn's.

A routine stays only if some ordinary sweep takes at least twice as long without it. Each sweep is a
process of its own with `workers=0`, and the figure is its CPU time.
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import measure
from sklearn import metrics as sklearn_metrics
from tables import SHAPES, write_simulated

import dasuite
from dasuite.evaluation import metrics

SWEEPS = {"2 classes": SHAPES["small"], "40 classes": (400, 200, 40)}


def sklearn_score(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    answers = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    return {
        "accuracy": sklearn_metrics.accuracy_score(labels, answers),
        "f1": sklearn_metrics.f1_score(labels, answers, average="weighted"),
        "macro_f1": sklearn_metrics.f1_score(labels, answers, average="macro"),
        "uar": sklearn_metrics.balanced_accuracy_score(labels, answers),
        "auc": sklearn_metrics.roc_auc_score(labels, scores, multi_class="ovr"),
    }


def sklearn_curves(labels: np.ndarray, probabilities: np.ndarray) -> dict[int, tuple]:
    return {
        code: sklearn_metrics.roc_curve(labels == code, probabilities[:, code])[:2]
        for code in np.unique(labels).tolist()
    }


def cpu_seconds(sweep: str, library: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        write_simulated(Path(folder), *SWEEPS[sweep])
        measure([sys.executable, Path(__file__).resolve(), library], Path(folder))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


if __name__ == "__main__":
    if len(sys.argv) == 2:
        if sys.argv[1] == "scikit-learn":
            metrics.score, metrics._class_curves = sklearn_score, sklearn_curves
        config = {"name": "timed", "source": "source.csv", "target": "target.csv"}
        dasuite.sweep(config | {"studies": {"method": "sa"}}, workers=0)
    else:
        for sweep in SWEEPS:
            base, seconds = (cpu_seconds(sweep, name) for name in ("dasuite", "scikit-learn"))
            print(f"{sweep}: {base:.1f} s, scikit-learn {seconds:.1f} s ({seconds / base:.1f}x)")
