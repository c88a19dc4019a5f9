"""What a worker draws for the report. Each figure is a PNG for the page and a PDF for a paper."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dasuite.evaluation.embedding import read_embedding
from dasuite.plots.landscape import landscape_figure
from dasuite.plots.overview import bars_figure, confusion_figure, matrix_figure, rivals_figure
from dasuite.plots.roc import kept_roc
from dasuite.plots.theme import pdf, png
from dasuite.plots.tsne import classes_figure, tsne_figure
from dasuite.results.plots import StudyPlots

Images = dict[str, tuple[bytes, bytes]]


def study_figures(plots: StudyPlots, tsne_title: str, embedding: bytes, by_class: bool) -> Images:
    title, truth, predictions = plots.pick_title, plots.truth, plots.predictions
    roc = kept_roc(truth).show(title, truth, predictions, plots.metrics)
    points = read_embedding(embedding, truth)
    images = {
        "roc": (roc.png(), pdf(roc.figure)),
        "tsne": _both(tsne_figure(tsne_title, truth, points)),
        "landscape": _both(landscape_figure(plots.study_title, plots.trials, plots.parameters)),
        "confusion": _both(confusion_figure(title, truth, predictions)),
    }
    return images | (
        {"classes": _both(classes_figure(tsne_title, truth, points))} if by_class else {}
    )


def rivals(title: str, models: Mapping[str, Sequence[np.ndarray]]) -> Images:
    return {"rivals": _both(rivals_figure(title, models))}


def bars(title: str, studies: pd.DataFrame, chance: list[float]) -> Images:
    return {"bars": _both(bars_figure(title, studies, chance))}


def matrix(title: str, cells: pd.DataFrame) -> Images:
    return {"matrix": _both(matrix_figure(title, cells))}


def _both(figure: Figure) -> tuple[bytes, bytes]:
    image = png(figure)
    figure.set_layout_engine("none")  # It is laid out now, and doing so again is half the cost.
    return image, pdf(figure)
