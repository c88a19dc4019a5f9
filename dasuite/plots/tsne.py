"""Source and target in one t-SNE embedding."""

import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dasuite.evaluation.embedding import Embedding
from dasuite.evaluation.predictions import GroundTruth
from dasuite.plots.theme import (
    COLOURS,
    MARKERS,
    PALETTE,
    UNLABELLED,
    new_figure,
    shorten,
    theme,
)

_MOST_IN_LEGEND, _MOST_PANELS = 14, 12
# Blue and vermilion stand for the domains, so classes take them last.
_CLASS_COLOURS = [PALETTE[place] for place in (1, 2, 4, 9, 5, 8, 6, 7, 0, 3)]


class Side(NamedTuple):
    """One corpus's points, with their labels (-1 for none), out of `total` clips."""

    name: str
    points: np.ndarray
    labels: np.ndarray
    total: int


def class_look(code: int) -> dict[str, Any]:
    if code < 0:
        return {"color": UNLABELLED, "marker": "."}
    return {"color": _CLASS_COLOURS[code % 10], "marker": MARKERS[code % len(MARKERS)]}


def tsne_figure(title: str, truth: GroundTruth, embedding: Embedding) -> Figure:
    """Two rows rather than one, so that it stays legible a third of a screen wide."""
    sides = {}
    for domain, (rows, own) in embedding.items():
        clips = truth.annotations_of(domain)
        sides[domain] = Side(clips.name, own, clips.codes[rows], len(clips.ids))
    points = np.vstack([side.points for side in sides.values()])
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.05 * (high - low)
    size = float(np.clip(90 / np.sqrt(len(points)), 3.5, 6.5))
    dots: dict[str, Any] = {
        "linestyle": "",
        "markersize": size,
        "markeredgewidth": 0,
        "alpha": 0.85,
    }
    with theme():
        figure = new_figure(6, 6.3)
        heading = "\n".join(textwrap.wrap(title, 54, max_lines=2, placeholder="…"))
        font = 17 if len(title) <= 40 else 12.5
        figure.text(0.5, 0.965, heading, ha="center", va="center", size=font)
        panels = []
        for corner in ((0.02, 0.475), (0.51, 0.475), (0.02, 0.015)):
            axes = figure.add_axes((*corner, 0.47, 0.39), xticks=[], yticks=[])
            axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]))
            axes.set(ylim=(low[1] - margin[1], high[1] + margin[1]))
            panels.append(axes)
        for axes, (domain, side) in zip(panels, sides.items(), strict=False):
            axes.set_title(f"{domain}\n{shorten(side.name, 26)}", size=13, pad=4, linespacing=1)
            for code in np.unique(side.labels):
                axes.plot(*side.points[side.labels == code].T, **class_look(code), **dots)
            panels[2].plot(*side.points.T, color=COLOURS[domain], marker="s", **dots)
        panels[2].set_title("both, by domain", size=13, pad=4)
        _legends(figure, truth.classes, sides)
    return figure


def classes_figure(title: str, truth: GroundTruth, embedding: Embedding) -> Figure:
    """A panel a class, coloured by domain: aligned corpora mix within each."""
    classes = truth.classes[:_MOST_PANELS]
    across = min(len(classes), 4)
    down = -(-len(classes) // across)
    with theme():
        figure = new_figure(3 * across, 1.1 + 2.9 * down, layout="constrained")
        figure.suptitle(shorten(title, 30 * across), size=12)
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for code, (axes, name) in enumerate(zip(panels, classes, strict=False)):
            axes.set(title=shorten(name, 26), xticks=[], yticks=[])
            for marker, (domain, (rows, points)) in zip("o^", embedding.items(), strict=True):
                own = points[truth.annotations_of(domain).codes[rows] == code]
                look: dict[str, Any] = {"color": COLOURS[domain], "markersize": 5, "alpha": 0.8}
                axes.plot(*own.T, marker, label=domain, markeredgewidth=0, **look)
        for axes in panels[len(classes) :]:
            axes.set_visible(False)
        legend = panels[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=2, frameon=False, markerscale=1.8)
    return figure


def _legends(figure: Figure, classes: list[str], sides: dict[str, Side]) -> None:
    def add(entries: list[tuple[str, dict[str, Any]]], **options: Any) -> None:
        handles = [Line2D([], [], linestyle="", markersize=9, **look) for _, look in entries]
        options |= {"handletextpad": 0.1, "labelspacing": 0.25, "columnspacing": 0}
        figure.legend(handles, [text for text, _ in entries], frameon=False, **options)

    many = len(classes) > 5
    named = [(shorten(n, 9 if many else 20), class_look(c)) for c, n in enumerate(classes)]
    if len(named) > _MOST_IN_LEGEND:
        named[_MOST_IN_LEGEND - 1 :] = [(f"+{len(named) - _MOST_IN_LEGEND + 1}", {})]
    if sides["target"].labels.min() < 0:
        named.append(("no label", class_look(-1)))
    place = {"loc": "upper left", "bbox_to_anchor": (0.5, 0.45)}
    add(named, ncols=1 + many, fontsize=11 if many else 14, **place)
    domains = []
    for domain, side in sides.items():
        sampled = len(side.points) < side.total
        count = f"{len(side.points)} of {side.total:,}" if sampled else f"{side.total} clips"
        domains.append((f"{domain}, {count}", {"color": COLOURS[domain], "marker": "s"}))
    add(domains, fontsize=13, loc="lower left", bbox_to_anchor=(0.5, 0.01))
