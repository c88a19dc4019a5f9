"""The report's t-SNE plots: before beside after adaptation, and a panel for each class."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from dasuite.evaluation.embedding import Embedding
from dasuite.evaluation.predictions import GroundTruth
from dasuite.plots.theme import COLOURS, COLUMN, PALETTE, paper_figure, shorten, theme
from dasuite.plots.tsne import CLASS_COLOURS, NO_LABEL, legend_key, stacked

_MOST_IN_LEGEND = _MOST_PANELS = 12
_MARKERS = {"source": "o", "target": "^"}
# Pooled sources are told apart by cool colours, and pooled targets by warm ones.
_CORPUS_COLOURS = {
    "source": [COLOURS["source"], PALETTE[2], PALETTE[9], (0.45, 0.3, 0.65), PALETTE[7], (0, 0, 0)],
    "target": [COLOURS["target"], PALETTE[1], PALETTE[4], PALETTE[5], PALETTE[8]],
}


@theme(paper=True)
def stages_figure(
    title: str,
    truth: GroundTruth,
    stages: Mapping[str, Embedding],
    corpora: Mapping[str, Sequence[str]],
) -> Figure:
    """Draw a column for each stage, coloured by corpus above and by class below.

    `corpora` names the corpus of each row of the source and of the target.
    """
    by_corpus = {domain: pd.factorize(np.array(names)) for domain, names in corpora.items()}
    palettes = {
        domain: np.resize(_CORPUS_COLOURS[domain], (len(names), 3))
        for domain, (_, names) in by_corpus.items()
    }
    classes = np.vstack([np.resize(CLASS_COLOURS, (len(truth.classes), 3)), NO_LABEL])
    corpus_keys = [
        legend_key(f"{shorten(name, 18)} ({domain})", colour, _MARKERS[domain])
        for domain, (_, names) in by_corpus.items()
        for name, colour in zip(names, palettes[domain], strict=True)
    ]
    names = [*truth.classes[:_MOST_IN_LEGEND]]
    class_keys = [legend_key(shorten(n, 16), c, "s") for n, c in zip(names, classes, strict=False)]
    if rest := len(truth.classes) - len(names):
        class_keys[-1] = legend_key(f"and {rest + 1} more", "white", "")
    class_keys += [legend_key("no label", NO_LABEL, "^")] * (min(truth.target.labels) < 0)

    heights = [2.55 + 0.2 * math.ceil(len(k) / _across(k)) for k in (corpus_keys, class_keys)]
    figure = paper_figure(title, COLUMN, 0.4 + sum(heights))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    colours = {domain: palettes[domain][codes] for domain, (codes, _) in by_corpus.items()}
    _row(above, stages, colours, corpus_keys, "by corpus")
    colours = {domain: classes[truth.annotations_of(domain).codes] for domain in corpora}
    _row(below, stages, colours, class_keys, "by class")
    for axes, stage in zip(above.axes, stages, strict=True):
        axes.set_title(stage)
    return figure


@theme(paper=True)
def classes_figure(title: str, truth: GroundTruth, embedding: Embedding) -> Figure:
    """Draw a panel for each class, coloured by domain. Aligned corpora mix in every panel."""
    points, labels, domains = stacked(truth, embedding)
    classes = truth.classes[:_MOST_PANELS]
    across = 2 if len(classes) in (2, 4) else 3 if len(classes) < 10 else 4
    down = math.ceil(len(classes) / across)
    figure = paper_figure(title, COLUMN, 0.8 + (COLUMN / across + 0.15) * down)
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for code, axes in enumerate(panels):
        axes.set(xticks=[], yticks=[], visible=code < len(classes))
        if code < len(classes):
            axes.set_title(shorten(classes[code], 52 // across), size=10, pad=3)
            for domain in embedding:
                shown = points[(labels == code) & (domains == domain)]
                _scatter(axes, shown, domain, 32 / across, color=COLOURS[domain])
    keys = [legend_key(domain, COLOURS[domain], marker) for domain, marker in _MARKERS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


def _row(
    figure: FigureBase,
    stages: Mapping[str, Embedding],
    colours: Mapping[str, np.ndarray],
    keys: list[Any],
    name: str,
) -> None:
    panels = figure.subplots(1, len(stages), squeeze=False)[0]
    for axes, embedding in zip(panels, stages.values(), strict=True):
        size = np.clip(7000 / sum(len(rows) for rows, _ in embedding.values()), 9, 26)
        for domain, (rows, points) in embedding.items():
            _scatter(axes, points, domain, size, color=colours[domain][rows])
        axes.set(xticks=[], yticks=[])
    panels[0].set_ylabel(name)
    figure.legend(handles=keys, loc="outside lower center", ncols=_across(keys))


def _across(keys: list[Any]) -> int:
    return max(1, 62 // (5 + max(len(key.get_label()) for key in keys)))


def _scatter(axes: Axes, points: np.ndarray, domain: str, size: float, color: Any) -> None:
    look = {"marker": _MARKERS[domain], "s": size, "linewidth": 0, "alpha": 0.8}
    sns.scatterplot(x=points[:, 0], y=points[:, 1], ax=axes, color=color, **look)
