"""Source and target in one t-SNE embedding."""

import textwrap
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dasuite.evaluation.embedding import Embedding
from dasuite.evaluation.predictions import GroundTruth
from dasuite.plots.theme import COLOURS, MARKERS, PALETTE, new_figure, shorten, theme

_MOST_IN_LEGEND = 14
# Blue and vermilion stand for the domains, so classes take them last.
CLASS_COLOURS = [PALETTE[index] for index in (1, 2, 4, 9, 5, 8, 6, 7, 0, 3)]
NO_LABEL = (0.62, 0.62, 0.62)


@theme()
def tsne_figure(title: str, truth: GroundTruth, embedding: Embedding) -> Figure:
    """Draw the embedding in two rows of panels, which stay legible at a third of a screen."""
    points, labels, domains = stacked(truth, embedding)
    codes = range(len(truth.classes))
    colours = {code: CLASS_COLOURS[code % 10] for code in codes} | {-1: NO_LABEL}
    markers = {code: MARKERS[code % len(MARKERS)] for code in codes} | {-1: "."}
    size = np.clip(8100 / len(points), 12, 42)
    dots = {"s": size, "linewidth": 0, "alpha": 0.85, "legend": False}

    figure = new_figure(6, 6.3)
    heading = textwrap.fill(title, 54, max_lines=2, placeholder="…")
    figure.text(
        0.5, 0.965, heading, ha="center", va="center", size=17 if len(title) <= 40 else 12.5
    )
    both = figure.add_axes((0.02, 0.015, 0.47, 0.39), xticks=[], yticks=[])
    both.set_title("both, by domain", size=13, pad=4)
    for left, domain in zip((0.02, 0.51), embedding, strict=True):
        axes = figure.add_axes((left, 0.475, 0.47, 0.39), sharex=both, sharey=both)
        name = shorten(truth.annotations_of(domain).name, 26)
        axes.set_title(f"{domain}\n{name}", size=13, pad=4, linespacing=1)
        (x, y), classes = points[domains == domain].T, labels[domains == domain]
        by_class = {"hue": classes, "style": classes, "palette": colours, "markers": markers}
        sns.scatterplot(x=x, y=y, ax=axes, **by_class, **dots)
        sns.scatterplot(x=x, y=y, ax=both, color=COLOURS[domain], marker="s", **dots)

    many = len(codes) > 5
    keys = [
        legend_key(shorten(name, 9 if many else 20), colours[code], markers[code])
        for code, name in enumerate(truth.classes)
    ]
    if len(keys) > _MOST_IN_LEGEND:
        keys[_MOST_IN_LEGEND - 1 :] = [
            legend_key(f"+{len(keys) - _MOST_IN_LEGEND + 1}", "white", "")
        ]
    keys += [legend_key("no label", colours[-1], markers[-1])] if labels.min() < 0 else []
    _legend(figure, keys, "upper left", 0.45, ncols=1 + many, fontsize=11 if many else 14)
    keys = []
    for domain, (rows, _) in embedding.items():
        total = len(truth.annotations_of(domain).ids)
        count = f"{len(rows)} of {total:,}" if len(rows) < total else f"{total} {truth.words.rows}"
        keys.append(legend_key(f"{domain}, {count}", COLOURS[domain], "s"))
    _legend(figure, keys, "lower left", 0.01, fontsize=13)
    return figure


def stacked(truth: GroundTruth, embedding: Embedding) -> tuple[np.ndarray, ...]:
    """Return each point's position, its label (-1 for none) and its domain."""
    parts = [
        (points, truth.annotations_of(domain).codes[rows], np.full(len(rows), domain))
        for domain, (rows, points) in embedding.items()
    ]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def legend_key(label: str, colour: Any, marker: str) -> Line2D:
    return Line2D([], [], linestyle="", markersize=9, color=colour, marker=marker, label=label)


def _legend(figure: Figure, keys: list[Line2D], corner: Any, height: float, **options: Any) -> None:
    options |= {"handletextpad": 0.1, "labelspacing": 0.25, "columnspacing": 0}
    figure.legend(handles=keys, loc=corner, bbox_to_anchor=(0.5, height), **options)
