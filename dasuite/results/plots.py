"""What a study's plots show. It travels to a worker, which need not load MLflow for it."""

from dataclasses import dataclass

import pandas as pd

from dasuite.evaluation.predictions import GroundTruth, Predictions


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

    def draw(self) -> dict[str, bytes]:
        from dasuite.plots.landscape import landscape_figure
        from dasuite.plots.roc import roc_png
        from dasuite.plots.theme import png

        return {
            "landscape.png": png(landscape_figure(self.study_title, self.trials, self.parameters)),
            "roc.png": roc_png(self.pick_title, self.truth, self.predictions, self.metrics),
        }
