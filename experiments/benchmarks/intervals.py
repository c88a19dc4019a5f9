"""How often the 95% intervals of UAR and of gains hold the truth, on simulated answers."""

import argparse
import itertools

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dasuite.evaluation import statistics


def one_label_each(clips: np.ndarray, classes: int) -> np.ndarray:
    return np.eye(classes, dtype=int)[np.arange(len(clips)) % classes] * clips[:, np.newaxis]


# Each design is a table of the number of clips, as speakers × classes.
DESIGNS = {
    "10 speakers with all of 2 labels": np.full((10, 2), 5),
    "10 speakers with all of 4 labels": np.full((10, 4), 5),
    "10 speakers with all of 50 labels": np.full((10, 50), 1),
    "30 speakers with all of 2 labels": np.full((30, 2), 2),
    "10 speakers with one of 2 labels": one_label_each(np.full(10, 10), 2),
    "12 speakers with one of 4 labels": one_label_each(np.full(12, 10), 4),
    "30 speakers with one of 2 labels": one_label_each(np.full(30, 4), 2),
    "100 speakers with one of 50 labels": one_label_each(np.full(100, 3), 50),
    "12 speakers with 1 to 20 clips": one_label_each(-(-20 // np.arange(1, 13)), 2),
    "40 speakers with 1 to 30 clips, 4 labels": one_label_each(-(-30 // np.arange(1, 41)), 4),
    # As in Real-Life Trial, three speakers hold 42 of 121 clips, and five have both labels.
    "56 speakers as in a courtroom": np.array(
        [[18, 3], [7, 6], [8, 0], [2, 1], [1, 1], [1, 2], *[[2, 0]] * 4, *[[1, 0]] * 16]
        + [[0, 4]] * 2
        + [[0, 2]] * 11
        + [[0, 1]] * 17
    ),
}


def coverage(design: np.ndarray, uar: float, correlation: float, runs: int) -> dict[str, float]:
    """A clip is answered rightly if a normal variable lies below a threshold.

    `correlation` is the share of its variance that is the speaker's: half of it for all of their
    labels, and half for each label by itself.
    """
    rng, gain = np.random.default_rng(0), min(0.1, uar / 2)
    cells = np.repeat(np.arange(design.size), design.ravel())
    speakers, labels = np.divmod(cells, design.shape[1])

    def difficulty() -> np.ndarray:
        shared = rng.normal(size=len(design))[speakers] + rng.normal(size=design.size)[cells]
        noise = rng.normal(size=len(cells))
        return np.sqrt(correlation / 2) * shared + np.sqrt(1 - correlation) * noise

    held = []
    for _ in range(runs):
        hardness = difficulty()
        answers = np.where(hardness < ndtri(uar), labels, -1)
        baseline = np.where(0.6 * hardness + 0.8 * difficulty() < ndtri(uar - gain), labels, -1)
        low, high = statistics.uar_interval(labels, speakers, answers)
        least, most = statistics.gain(labels, speakers, answers, baseline).interval
        held.append([low <= uar <= high, least <= gain <= most])
    return dict(zip(("UAR", "gain"), 100 * np.mean(held, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    rows = [
        {"design": name, "correlation": correlation} | coverage(design, uar, correlation, runs)
        for (name, design), correlation in itertools.product(DESIGNS.items(), (0.05, 0.3, 0.6))
        for uar in (1 / design.shape[1], 0.7, 0.9)
    ]
    table = pd.DataFrame(rows)
    for column in ("design", "correlation"):
        groups = table.groupby(column, sort=False)[["UAR", "gain"]]
        print(groups.agg(["mean", "min", "max"]).round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
