"""Each routine that we wrote in a library's place, against that library, on whole sweeps.

A routine stays only if some ordinary sweep takes at least twice as long without it. Each sweep is a
process of its own with `workers=0`, and the figure is its CPU time.
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import measure
from sklearn import metrics as peer
from sklearn.neighbors import NearestNeighbors
from tables import SHAPES, write_simulated

import dasuite
from dasuite.evaluation import metrics
from dasuite.steps import knn


def score(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    answers = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    return {
        "accuracy": peer.accuracy_score(labels, answers),
        "f1": peer.f1_score(labels, answers, average="weighted"),
        "uar": peer.balanced_accuracy_score(labels, answers),
        "auc": peer.roc_auc_score(labels, scores, multi_class="ovr"),
    }


def neighbour_order(rows: np.ndarray, queries: np.ndarray, depth: int) -> np.ndarray:
    return NearestNeighbors(n_neighbors=depth).fit(rows).kneighbors(queries, return_distance=False)


# Each routine, what takes its place, and the simulated tables and the study that it is timed on.
WORK = {
    "metrics": (metrics, score, (300, 200, 10), {"method": "sa"}),
    "neighbours": (knn, neighbour_order, SHAPES["tall"], {"method": "coral", "params": {"k": 5}}),
}


def cpu_seconds(name: str, whose: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        write_simulated(Path(folder), *WORK[name][2])
        measure([sys.executable, Path(__file__).resolve(), name, whose], Path(folder))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


if __name__ == "__main__":
    if len(sys.argv) == 3:
        module, replacement, _, study = WORK[sys.argv[1]]
        if sys.argv[2] == "library":
            setattr(module, replacement.__name__, replacement)
        config = {"name": "timed", "source": "source.csv", "target": "target.csv"}
        dasuite.sweep(config | {"studies": study}, workers=0)
    else:
        for name in WORK:
            ours, theirs = (cpu_seconds(name, whose) for whose in ("ours", "library"))
            print(f"{name}: ours {ours:.1f} s, scikit-learn {theirs:.1f} s, {theirs / ours:.1f}x")
