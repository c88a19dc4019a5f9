"""The report's bars, matrices and rival ROC curves."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dasuite.evaluation.metrics import confusion
from dasuite.evaluation.predictions import GroundTruth, Predictions
from dasuite.plots.theme import COLOURS, DOMAIN_TITLES, PALETTE, new_figure, shorten, theme

_BARS = {"target": "adapted", "baseline": "baseline", "scaled": "scaled only"}


@theme()
def bars_figure(title: str, studies: pd.DataFrame, chance: list[float]) -> Figure:
    """Draw each pick beside its baselines, or its source score if the target has no labels."""
    domain = "target" if "target/uar" in studies else "source"
    parts = _BARS if domain == "target" else {"source": "source, out of fold"}
    figure = new_figure(10, min(1.9 + 0.5 * len(studies), 200), layout="constrained")
    figure.suptitle(title, size=13)
    uar, accuracy = figure.subplots(1, 2, sharey=True)
    look = {"palette": [COLOURS[part] for part in parts], "saturation": 1, "linewidth": 0}
    roles = {"x": "value", "y": "row", "hue": "variable", "orient": "y", "errorbar": None}
    rows = np.arange(len(studies))
    for axes, metric in ((uar, "uar"), (accuracy, "accuracy")):
        scores = pd.DataFrame({label: studies[f"{part}/{metric}"] for part, label in parts.items()})
        bars = scores.assign(row=rows).melt("row")
        sns.barplot(bars, ax=axes, legend=axes is uar, **roles, **look)
        axes.set(xlim=(0, 1), xlabel="UAR" if axes is uar else metric, ylabel="")
    if f"{domain}/uar_low" in studies:
        ends = studies[f"{domain}/uar_low"], studies[f"{domain}/uar_high"]
        first_bar = rows - 0.4 + 0.4 / len(parts)
        uar.hlines(first_bar, *ends, color="black", linewidth=1.3, label="95% interval")
    _level(uar, chance, "chance")
    if domain == "target":
        _level(accuracy, list(studies["commonest/accuracy"]), "")
        accuracy.set_xlabel("accuracy (dashed: commonest class)")
    uar.set_yticks(rows, [shorten(name, 60) for name in studies["study"]], size=11)
    uar.set_ylim(len(studies) - 0.5, -0.5)
    uar.get_legend().remove()
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def _level(axes: Axes, values: list[float], label: str) -> None:
    edges = np.arange(len(values) + 1) - 0.5
    look: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1, "baseline": None}
    axes.stairs(values, edges, orientation="horizontal", label=label, **look)


@theme()
def rivals_figure(title: str, models: Mapping[str, Sequence[np.ndarray]]) -> Figure:
    """Draw each model's mean ROC curve over its seeds. A curve has the two rows FPR and TPR."""
    grid = np.linspace(0, 1, 401)
    figure = new_figure(6, 5.6 + 0.26 * len(models), layout="constrained")
    figure.suptitle(textwrap.fill(shorten(title, 110), 56), size=12)
    axes = figure.add_subplot(xlabel="False positive rate", ylabel="True positive rate")
    axes.plot([0, 1], [0, 1], ":", color="0.45", linewidth=1.3)
    for index, (name, curves) in enumerate(models.items()):
        tpr = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        auc = np.mean([np.trapezoid(curve[1], curve[0]) for curve in curves])
        style, label = ("-", "--", "-.")[index % 3], f"AUC {auc:.2f}: {shorten(name, 50)}"
        axes.plot([0, *grid], [0, *tpr], style, color=PALETTE[index % 10], label=label, lw=2)
    figure.legend(loc="outside lower center", fontsize=11)
    return figure


@theme()
def matrix_figure(title: str, cells: pd.DataFrame) -> Figure:
    """Draw a heat map with a row for each source and a column for each target."""
    rows, columns = cells.shape
    figure = new_figure(3.2 + 1.1 * columns, 2.2 + 0.6 * rows, layout="constrained")
    figure.suptitle(shorten(title, 30 + 12 * columns), size=12)
    named = cells.rename(index=lambda n: shorten(n, 24), columns=lambda n: shorten(n, 24))
    look = {"annot": True, "fmt": ".3f", "cmap": "mako", "cbar": False, "linewidths": 1}
    sns.heatmap(named, ax=figure.subplots(), **look).tick_params(axis="y", rotation=0)
    return figure


@theme()
def confusion_figure(title: str, truth: GroundTruth, predictions: Predictions) -> Figure:
    """Draw each labelled domain's confusion matrix, shaded by the share of the true class."""
    domains = [domain for domain in DOMAIN_TITLES if truth.annotations_of(domain).codes.max() >= 0]
    names = [shorten(name, 14) for name in truth.classes]
    side = min(3.4 + 0.3 * len(names), 7)
    figure = new_figure(1 + (side - 0.6) * len(domains), side)
    figure.suptitle(textwrap.fill(shorten(title, 90), 45 * len(domains)), size=12)
    panels = figure.subplots(1, len(domains), sharey=True, squeeze=False)[0]
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "cbar": False, "fmt": "d"}
    look["annot_kws"] = {"size": 13 if len(names) < 6 else 9}
    for axes, domain in zip(panels, domains, strict=True):
        labels, answers = truth.annotations_of(domain).codes, getattr(predictions, domain).argmax(1)
        counts = confusion(labels[labels >= 0], answers[labels >= 0], len(names))
        shares = pd.DataFrame(counts / counts.sum(axis=1, keepdims=True).clip(1), names, names)
        sns.heatmap(shares, ax=axes, annot=counts if len(names) <= 12 else None, **look)
        axes.set(title=DOMAIN_TITLES[domain], xlabel="predicted")
    panels[0].set_ylabel("label")
    panels[0].tick_params(axis="y", rotation=0)
    figure.set_layout_engine("constrained")
    return figure
