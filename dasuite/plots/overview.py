"""Figures across a sweep's studies."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dasuite.plots.theme import COLOURS, PALETTE, new_figure, shorten, theme

_BARS = {"target": "adapted", "baseline": "baseline", "scaled": "scaled only"}


def bars_figure(title: str, studies: pd.DataFrame, chance: list[float]) -> Figure:
    """Each pick beside its baselines, or its source score where the target has no labels."""
    labelled = "target/uar" in studies
    parts = _BARS if labelled else {"source": "source, out of fold"}
    ends = [f"{next(iter(parts))}/uar_{end}" for end in ("low", "high")]
    studies = studies.reindex(columns=studies.columns.union(ends))
    places, height = np.arange(len(studies)), 0.8 / len(parts)
    with theme():
        figure = new_figure(10, min(1.9 + 0.5 * len(studies), 200), layout="constrained")
        figure.suptitle(title, size=13)
        panels = dict(zip(("uar", "accuracy"), figure.subplots(1, 2, sharey=True), strict=True))
        for metric, axes in panels.items():
            for row, (part, label) in enumerate(parts.items()):
                offsets = places + (row - (len(parts) - 1) / 2) * height
                values = studies[f"{part}/{metric}"]
                axes.barh(offsets, values, height, color=COLOURS[part], label=label, linewidth=0)
                if metric == "uar" and row == 0 and studies[ends[0]].notna().any():
                    axes.hlines(
                        offsets,
                        studies[ends[0]],
                        studies[ends[1]],
                        color="black",
                        linewidth=1.3,
                        label="95% interval",
                    )
            axes.set(xlim=(0, 1), xlabel="UAR" if metric == "uar" else "accuracy")
            axes.grid(False, axis="y")
        _level(panels["uar"], chance, "chance")
        if labelled:
            _level(panels["accuracy"], list(studies["commonest/accuracy"]), "")
            panels["accuracy"].set_xlabel("accuracy (dashed: commonest class)")
        panels["uar"].set_yticks(places, [shorten(name, 60) for name in studies["study"]], size=11)
        panels["uar"].set_ylim(len(studies) - 0.5, -0.5)
        legend = panels["uar"].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _level(axes: Axes, values: list[float], label: str) -> None:
    edges = np.arange(len(values) + 1) - 0.5
    look = {"color": "black", "linestyle": "--", "linewidth": 1.1, "baseline": None}
    axes.stairs(values, edges, orientation="horizontal", label=label, **look)  # type: ignore[arg-type]


def rivals_figure(title: str, models: Mapping[str, Sequence[np.ndarray]]) -> Figure:
    """Each model's ROC curve, as the mean over its seeds. A curve is two rows: false and true."""
    grid = np.linspace(0, 1, 401)
    with theme():
        figure = new_figure(6, 5.6 + 0.26 * len(models), layout="constrained")
        figure.suptitle(textwrap.fill(shorten(title, 110), 56), size=12)
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], ":", color="0.45", linewidth=1.3)
        for place, (name, curves) in enumerate(models.items()):
            true = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
            auc = np.mean([np.trapezoid(curve[1], curve[0]) for curve in curves])
            look = {"color": PALETTE[place % 10], "linestyle": ("-", "--", "-.")[place % 3]}
            label = f"AUC {auc:.2f}: {shorten(name, 50)}"
            axes.plot([0, *grid], [0, *true], label=label, linewidth=2, **look)
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        figure.legend(loc="outside lower center", frameon=False, fontsize=11)
    return figure


def matrix_figure(title: str, cells: pd.DataFrame) -> Figure:
    """Sources down, targets across."""
    with theme():
        rows, columns = cells.shape
        figure = new_figure(3.2 + 1.1 * columns, 2.2 + 0.6 * rows, layout="constrained")
        axes = figure.subplots()
        named = cells.rename(index=lambda n: shorten(n, 24), columns=lambda n: shorten(n, 24))
        sns.heatmap(named, ax=axes, annot=True, fmt=".3f", cmap="mako", cbar=False, linewidths=1)
        axes.tick_params(axis="y", rotation=0)
        axes.grid(False)
        figure.suptitle(shorten(title, 30 + 12 * columns), size=12)
    return figure
