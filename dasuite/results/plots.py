"""What a study's plots show. It travels to a worker, which need not load MLflow for it."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from dasuite.evaluation.predictions import GroundTruth, Predictions


class Leader(NamedTuple):
    """One of a study's leading trials: a title, a line of scores, and its stored PNG files."""

    title: str
    scores: str
    plots: list[bytes]


@dataclass(frozen=True)
class StudyPlots:
    """`trials` has a column for each parameter and metric, and says which were `picked`."""

    pick_title: str
    truth: GroundTruth
    predictions: Predictions
    metrics: dict[str, float]
    study_title: str
    trials: pd.DataFrame
    parameters: list[str]

    def draw(self, leaders: list[Leader]) -> dict[str, bytes]:
        from dasuite.plots.landscape import landscape_figure
        from dasuite.plots.leaders import leaders_png
        from dasuite.plots.roc import roc_png
        from dasuite.plots.theme import png

        return {
            "landscape.png": png(landscape_figure(self.study_title, self.trials, self.parameters)),
            "leaders.png": leaders_png(leaders),
            "roc.png": roc_png(self.pick_title, self.truth, self.predictions, self.metrics),
        }
