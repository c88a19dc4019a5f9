"""The report's scores, tables of colours, ROC curves and confusion matrices."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dasuite.plots.theme import COLOURS, COLUMN, PALETTE, paper_figure, shorten, theme, wrapped

_MOST_COUNTS_A_SIDE = 12
_BASELINES: dict[str, dict[str, Any]] = {
    "baseline": {"label": "no adaptation", "marker": "s", "fillstyle": "none", "mew": 1.4},
    "scaled": {"label": "scaling alone", "marker": "|", "markersize": 13, "mew": 2},
}


@theme(paper=True)
def scores_figure(title: str, studies: pd.DataFrame, chance: float) -> Figure:
    """Draw each study's UAR beside its baselines', or its source's if the target has no labels."""
    domain = "target" if "target/uar" in studies else "source"
    names = [wrapped(name, 24, lines=4) for name in studies["study"]]
    line_count = max(name.count("\n") for name in names) + 1
    height = 1.7 + (0.17 + 0.16 * line_count) * len(names)
    figure = paper_figure(title, COLUMN, min(height, 200))
    axes, rows = figure.subplots(), np.arange(len(studies))
    look: dict[str, Any] = {"color": COLOURS[domain], "zorder": 3}
    axes.plot(studies[f"{domain}/uar"], rows, "o", markersize=7, label="the model", **look)
    if f"{domain}/uar_low" in studies:
        ends = studies[f"{domain}/uar_low"], studies[f"{domain}/uar_high"]
        axes.hlines(rows, *ends, label="95% interval", alpha=0.55, **look)
    for part, style in _BASELINES.items() if domain == "target" else ():
        # A model that is its own baseline is drawn once.
        scores = studies[f"{part}/uar"].where(studies["adapts"].eq(True))
        if scores.notna().any():
            axes.plot(scores, rows, linestyle="", color=COLOURS[part], **style)
    axes.axvline(chance, color="0.3", linestyle=":", linewidth=1.2, label="chance")
    for row in rows[studies["recommended"]]:
        axes.axhspan(row - 0.5, row + 0.5, color=PALETTE[0], alpha=0.1, lw=0, label="recommended")
    axes.set_yticks(rows, names)
    axes.set_ylim(len(studies) - 0.5, -0.5)
    axes.set_xlabel("UAR on the target" if domain == "target" else "UAR on the source, out of fold")
    axes.grid(False, axis="y")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


class Curve(NamedTuple):
    """A model's ROC curve, and its AUC as the tables give it."""

    name: str
    fpr: np.ndarray
    tpr: np.ndarray
    auc: float


@theme(paper=True)
def curves_figure(title: str, curves: Sequence[Curve], parts: Sequence[str] = ()) -> Figure:
    """Draw ROC curves. With `parts`, they have the colours of source, target and baseline."""
    figure = paper_figure(title, COLUMN, 4.3 + 0.21 * len(curves) * (not parts))
    axes = figure.add_subplot(xlabel="False positive rate", ylabel="True positive rate")
    axes.plot([0, 1], [0, 1], ":", color="0.45", linewidth=1.2)
    for index, (name, fpr, tpr, auc) in enumerate(curves):
        colour = COLOURS[parts[index]] if parts else PALETTE[index % 10]
        style, label = ("-", "-.", "--")[index % 3], f"{shorten(name, 44)}: AUC {auc:.2f}"
        axes.plot(fpr, tpr, style, color=colour, label=label, linewidth=1.8)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    if parts:
        axes.legend(loc="lower right", handlelength=2.5)
    else:
        figure.legend(loc="outside lower center", handlelength=2.5)
    return figure


@theme(paper=True)
def matrix_figure(title: str, cells: pd.DataFrame, chance: float) -> Figure:
    """Draw a table of UARs in colours. The scale starts at chance, so small gaps look small."""
    named = cells.rename(index=lambda n: wrapped(n, 26, lines=3), columns=lambda n: shorten(n, 26))
    n_rows, n_columns = cells.shape
    figure = paper_figure(title, 3.2 + 0.72 * n_columns, min(1.6 + 0.42 * n_rows, 200))
    low, high = min(chance, cells.min(axis=None)), max(chance + 0.1, cells.max(axis=None))
    scale = {"vmin": math.floor(20 * low) / 20, "vmax": min(math.ceil(10 * high) / 10, 1)}
    _heat_map(figure.subplots(), named, "UAR", annot=True, fmt=".3f", **scale)
    return figure


@theme(paper=True)
def confusion_figure(title: str, classes: Sequence[str], counts: np.ndarray) -> Figure:
    """Draw a confusion matrix, shaded by the share of each true class."""
    names = [shorten(name, 16) for name in classes]
    side = np.clip(3.6 + 0.2 * len(names), COLUMN, 8)
    figure = paper_figure(title, side, side - 0.7 - 0.5 * (len(names) < 5))
    shares = pd.DataFrame(counts / counts.sum(axis=1, keepdims=True).clip(1), names, names)
    shown = counts if len(names) <= _MOST_COUNTS_A_SIDE else None
    look = {"vmin": 0, "vmax": 1, "annot": shown, "fmt": "d"}
    _heat_map(axes := figure.subplots(), shares, "share of the true class", **look)
    axes.set(xlabel="predicted class", ylabel="true class")
    return figure


def _heat_map(axes: Axes, cells: pd.DataFrame, scale: str, **look: Any) -> None:
    # Names are set afterwards, since seaborn would draw the whole figure to see whether they fit.
    look |= {"xticklabels": False, "yticklabels": False, "cbar_kws": {"label": scale, "aspect": 30}}
    sns.heatmap(cells, ax=axes, cmap="Blues", linewidths=0.5 * (len(cells) < 30), **look)
    n_rows, n_columns = cells.shape
    size = min(10, 330 / n_columns)
    fits = max(map(len, cells.columns)) * n_columns <= 8 * (axes.figure.bbox.width / 100 - 1.2)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(n_columns) + 0.5, cells.columns, size=size, **({} if fits else slant))
    axes.set_yticks(np.arange(n_rows) + 0.5, cells.index, size=size)
    axes.tick_params(pad=0)
    axes.grid(False)
