"""What a worker draws for the report. Each figure is a PNG for the page and a PDF for a paper."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dasuite.evaluation.embedding import read_embedding
from dasuite.evaluation.predictions import GroundTruth, Predictions
from dasuite.plots.landscape import landscape_figure
from dasuite.plots.overview import bars_figure, confusion_figure, matrix_figure, rivals_figure
from dasuite.plots.roc import kept_roc
from dasuite.plots.theme import pdf, png
from dasuite.plots.tsne import classes_figure, tsne_figure
from dasuite.records import Pick, Study, Trial

Images = dict[str, tuple[bytes, bytes]]


def study_figures(
    study: Study,
    truth: GroundTruth,
    trials: Sequence[Trial],
    pick: Pick,
    predictions: Predictions,
    embedding: bytes,
) -> Images:
    roc = kept_roc(truth).show(study.pick_title(pick), truth, predictions, pick.metrics)
    leader = study.marked(f"{study.trial_name(pick.members[0].point)} ({pick.rule})")
    points = read_embedding(embedding, truth)
    picked = [member.point for member in pick.members]
    table = pd.DataFrame([t.point | t.metrics | {"picked": t.point in picked} for t in trials])
    title = study.marked(f"{study.name}, picked by {pick.rule}")
    images = {
        "roc": (roc.png(), pdf(roc.figure)),
        "tsne": _both(tsne_figure(leader, truth, points)),
        "landscape": _both(landscape_figure(title, table, study.shown)),
        "confusion": _both(confusion_figure(study.pick_title(pick), truth, predictions)),
    }
    if "target/uar" in pick.metrics and not study.same_set:
        images["classes"] = _both(classes_figure(leader, truth, points))
    return images


def rivals(title: str, models: Mapping[str, Sequence[np.ndarray]]) -> Images:
    return {"rivals": _both(rivals_figure(title, models))}


def bars(title: str, studies: pd.DataFrame, chance: list[float]) -> Images:
    return {"bars": _both(bars_figure(title, studies, chance))}


def matrix(title: str, cells: pd.DataFrame) -> Images:
    return {"matrix": _both(matrix_figure(title, cells))}


def _both(figure: Figure) -> tuple[bytes, bytes]:
    image = png(figure)
    figure.set_layout_engine("none")  # it is laid out now, and doing so again is half the cost
    return image, pdf(figure)
