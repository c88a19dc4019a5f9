"""A study's search landscape: UAR over its parameters, source beside target."""

from collections.abc import Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dasuite.plots.theme import COLOURS, DOMAIN_TITLES, MARKERS, PALETTE, new_figure, shorten, theme

_MOST_CELLS_A_SIDE = 60


@theme()
def landscape_figure(title: str, trials: pd.DataFrame, parameters: Sequence[str]) -> Figure:
    """Draw heat maps for a grid of two numeric parameters, or else curves for each parameter.

    `trials` has a column for each parameter and metric, and a boolean column `picked`.
    """
    trials = trials.assign(trial=range(1, len(trials) + 1))
    shown = [name for name in parameters if name in trials]
    searched = [name for name in shown if trials[name].nunique() > 1] or shown[:1] or ["trial"]
    numeric = [name for name in searched if trials[name].dtype.kind in "if"]
    named = [name for name in searched if name not in numeric]
    # A user's estimator may take both names and numbers for one parameter.
    trials = trials.astype(dict.fromkeys(named, "str"))
    sizes = trials[numeric].nunique()
    is_grid = len(searched) == len(numeric) == 2 and sizes.max() <= _MOST_CELLS_A_SIDE
    is_grid &= len(trials) >= sizes.prod() / 4
    hue = named[0] if numeric and named else None
    rows = searched[:1] if is_grid else [name for name in searched if name != hue]
    domains = [domain for domain in DOMAIN_TITLES if f"{domain}/uar" in trials]

    height = 4.2 if is_grid else 1.0 + 2.7 * len(rows)
    figure = new_figure(1 + 5 * len(domains), height, dpi=78)
    figure.suptitle(shorten(title, 45 * len(domains)))
    grid = figure.subplots(len(rows), len(domains), sharey=True, squeeze=False)
    for panels, name in zip(grid, rows, strict=True):
        for axes, domain in zip(panels, domains, strict=True):
            axes.set_title(DOMAIN_TITLES[domain] if name == rows[0] else "")
            if is_grid:
                _heat_map(axes, trials, domain, *numeric)
            else:
                _curves(axes, trials, domain, name, hue)
            axes.set_ylabel("" if domain == "target" else name if is_grid else "UAR")
    if is_grid:
        figure.colorbar(axes.collections[0], ax=grid, label="UAR (star: the pick)")
    else:
        lines = {line.get_label(): line for axes in grid[:, -1] for line in axes.lines}
        keys = [line for label, line in lines.items() if not label.startswith("_")]
        figure.legend(handles=keys, loc="outside lower center", ncols=2 + 3 * (len(domains) - 1))
    figure.set_layout_engine("constrained")
    return figure


def _heat_map(axes: Axes, trials: pd.DataFrame, domain: str, down: str, across: str) -> None:
    cells, picked = trials.pivot_table(f"{domain}/uar", down, across), trials[trials["picked"]]
    scores = trials.filter(["source/uar", "target/uar"]).to_numpy()
    y_step, x_step = (-(-size // 10) for size in cells.shape)
    look = {"vmin": scores.min(), "vmax": scores.max(), "cmap": "mako", "cbar": False}
    named = cells.rename(index="{:g}".format, columns="{:g}".format)
    sns.heatmap(named, ax=axes, xticklabels=x_step, yticklabels=y_step, **look)
    x, y = cells.columns.get_indexer(picked[across]), cells.index.get_indexer(picked[down])
    size = 16 if len(picked) == 1 else 8
    axes.plot(x + 0.5, y + 0.5, "*", markersize=size, color=PALETTE[1], mec="white", mew=0.8)
    axes.set_ylim(0, len(cells))
    axes.tick_params(axis="y", rotation=0)
    axes.grid(False)


def _curves(axes: Axes, trials: pd.DataFrame, domain: str, name: str, hue: str | None) -> None:
    metric, values, picked = f"{domain}/uar", trials[name].dropna(), trials[trials["picked"]]
    numeric = values.dtype.kind in "if"
    panel = {"x": name, "ax": axes, "legend": False}
    line = panel | {"errorbar": None, "markeredgewidth": 0}
    for index, (level, rows) in enumerate(trials.groupby(hue) if hue else [(None, trials)]):
        colour = PALETTE[index % len(PALETTE)] if hue else COLOURS[domain]
        sns.scatterplot(rows, y=metric, color=colour, alpha=0.3, s=14, linewidth=0, **panel)
        look = {"marker": MARKERS[index % len(MARKERS)], "linestyle": "-" if numeric else ""}
        label = f"{hue}={level}" if hue else "mean"
        sns.lineplot(rows, y=metric, color=colour, label=label, **look, **line)
    for part, style in {"baseline": "--", "scaled": ":"}.items() if domain == "target" else ():
        sns.lineplot(trials, y=f"{part}/uar", color="0.45", lw=1.3, ls=style, label=part, **line)
    size, picked = 16 if len(picked) == 1 else 7, picked.dropna(subset=name)
    axes.plot(picked[name], picked[metric], "k*", ms=size, fillstyle="none", label="the pick")
    if numeric and 0 < 100 * values.min() <= values.max():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    elif numeric and (values % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
