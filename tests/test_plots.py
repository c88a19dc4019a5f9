"""Figures show the numbers that they are given, and are the same bytes each time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from dasuite.evaluation.predictions import Annotations, GroundTruth, Predictions
from dasuite.plots.landscape import landscape_figure
from dasuite.plots.overview import bars_figure, confusion_figure
from dasuite.plots.theme import png
from dasuite.plots.tsne import classes_figure, tsne_figure

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("classes", "labelled"), [(2, True), (10, True), (3, False)])
def test_points_and_counts(classes, labelled):
    rng, ids, labels = np.random.default_rng(0), list(map(str, range(60))), np.arange(60) % classes
    source, target = (
        Annotations(name="a", ids=ids, speakers=ids, labels=list(codes))
        for codes in (labels, np.where(labelled, labels, -1))
    )
    names = [f"a class with a rather long name, {code}" for code in range(classes)]
    truth = GroundTruth(classes=names, positive=None, source=source, target=target, folds=[])
    embedding = {name: (np.arange(60), rng.random((60, 2))) for name in ("source", "target")}
    _, *panels = tsne_figure("title", truth, embedding).axes
    for axes, (_, points) in zip(panels, embedding.values(), strict=True):
        np.testing.assert_array_equal(axes.collections[0].get_offsets(), points)
    assert len(np.unique(panels[0].collections[0].get_facecolors(), axis=0)) == classes

    predictions = Predictions(*rng.random((4, 60, classes)))
    panels = confusion_figure("title", truth, predictions).axes
    for axes, scores in zip(panels, predictions[: 1 + labelled], strict=True):
        shown = [int(text.get_text()) for text in axes.texts]
        assert shown == list(confusion_matrix(labels, scores.argmax(axis=1)).ravel())
    drawings = {tsne_figure: embedding, classes_figure: embedding, confusion_figure: predictions}
    for draw, data in drawings.items():
        assert png(draw("title", truth, data)) == png(draw("title", truth, data))


@pytest.mark.parametrize(
    ("points", "star"),
    [
        ([{"dim": dim, "k": k} for dim in (9, 2) for k in (5, 1, 3)], [2.5, 1.5]),
        (
            [{"classifier": "svm", "C": 1}, {"classifier": "knn"}, {"classifier": "svm", "C": 9}],
            [1, 0.5],
        ),
        ([{"gamma": "auto"}, {"gamma": 0.5}], [0, 0.5]),
        ([{}], [1, 0.5]),
    ],
)
def test_the_landscape_marks_the_pick(points, star):
    trials = pd.DataFrame(points)
    parameters, trials["picked"] = list(trials), trials.index == 0
    for part in ("source", "target", "baseline", "scaled"):
        trials[f"{part}/uar"] = 0.5 + trials.index / 100
    figure = landscape_figure("title", trials, parameters)
    assert figure.axes[0].lines[-1].get_xydata().tolist() == [star]
    assert not any(axes.get_legend() for axes in figure.axes)
    assert png(figure) == png(landscape_figure("title", trials, parameters))


def test_bars_need_neither_intervals_nor_a_pick_in_each_study():
    studies = pd.DataFrame({"study": ["a", "a", "b"], "source/uar": [0.6, 0.7, np.nan]})
    axes, _ = bars_figure("title", studies.assign(**{"source/accuracy": 0.5}), [0.5] * 3).axes
    assert [bar.get_width() for bar in axes.containers[0]] == [0.6, 0.7]
    assert "95% interval" not in axes.get_legend_handles_labels()[1]
