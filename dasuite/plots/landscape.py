"""A study's search landscape: UAR over its parameters, source beside target."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dasuite.plots.theme import COLOURS, MARKERS, PALETTE, new_figure, shorten, theme
from dasuite.records import Pick, Study, Trial

_MOST_CELLS_A_SIDE = 60
_TITLES = {"source": "source (out of fold)", "target": "target"}


def landscape_figure(study: Study, trials: Sequence[Trial], pick: Pick) -> Figure:
    title = study.marked(f"{study.name}, picked by {pick.rule}")
    picked = [member.point for member in pick.members]
    table = pd.DataFrame([trial.point | trial.metrics for trial in trials])
    table["picked"] = [trial.point in picked for trial in trials]
    shown = [name for name in study.shown if name in table]
    searched = [name for name in shown if table[name].nunique() > 1] or shown[:1] or ["scale"]
    numeric = [name for name in searched if table[name].dtype.kind in "if"]
    domains = [domain for domain in _TITLES if f"{domain}/uar" in table]
    is_grid = len(searched) == len(numeric) == 2 and (
        table[numeric].nunique().max() <= _MOST_CELLS_A_SIDE
        and len(table) >= table[numeric].nunique().prod() / 4
    )
    table[searched] = table[searched].apply(_plain)
    named = [name for name in searched if name not in numeric]
    hue = named[0] if numeric and named else None
    rows = [name for name in searched if name != hue]
    with theme():
        height = 4.2 if is_grid else 1.0 + 2.7 * len(rows)
        figure = new_figure(1 + 5 * len(domains), height, dpi=78, layout="constrained")
        figure.suptitle(shorten(title, 45 * len(domains)))
        grid = figure.subplots(
            1 if is_grid else len(rows), len(domains), sharey=True, squeeze=False
        )
        for axes, domain in zip(grid[0], domains, strict=True):
            axes.set_title(_TITLES[domain])
        if is_grid:
            _heat_maps(figure, dict(zip(domains, grid[0], strict=True)), table, *numeric)
            return figure
        for panels, name in zip(grid, rows, strict=True):
            for axes, domain in zip(panels, domains, strict=True):
                _curves(axes, table, name, domain, hue)
            panels[0].set_ylabel("UAR")
        handles, labels = grid[0, -1].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _plain(column: pd.Series) -> pd.Series:
    """A user's estimator may take both names and numbers for one parameter."""
    return column.astype("str") if column.dtype == object else column


def _heat_maps(
    figure: Figure, panels: dict[str, Axes], table: pd.DataFrame, down: str, across: str
) -> None:
    values = table[[f"{domain}/uar" for domain in panels]].to_numpy()
    picked = table[table["picked"]]
    for domain, axes in panels.items():
        cells = table.pivot_table(f"{domain}/uar", down, across)
        image = axes.imshow(
            cells,
            cmap=sns.color_palette("mako", as_cmap=True),
            vmin=values.min(),
            vmax=values.max(),
            aspect="auto",
            origin="lower",
        )
        for axis, ticks in ((axes.xaxis, cells.columns), (axes.yaxis, cells.index)):
            places = range(0, len(ticks), -(-len(ticks) // 10))
            axis.set_ticks(places, [f"{ticks[place]:g}" for place in places])
        axes.plot(
            cells.columns.get_indexer(picked[across]),
            cells.index.get_indexer(picked[down]),
            "*",
            markersize=16 if len(picked) == 1 else 7,
            markerfacecolor=PALETTE[1],
            markeredgecolor="white",
            markeredgewidth=0.8,
        )
        axes.set_xlabel(across)
        axes.grid(False)
    next(iter(panels.values())).set_ylabel(down)
    figure.colorbar(image, ax=list(panels.values()), label="UAR (star: the pick)")


def _curves(axes: Axes, table: pd.DataFrame, name: str, domain: str, hue: str | None) -> None:
    metric = f"{domain}/uar"
    table = table.dropna(subset=name)
    numeric = table[name].dtype.kind in "if"
    for place, (level, rows) in enumerate(table.groupby(hue) if hue else [(None, table)]):
        colour = PALETTE[place] if hue else COLOURS[domain]
        means = rows.groupby(name)[metric].mean()
        if len(means) < len(rows):
            axes.plot(rows[name], rows[metric], ".", color=colour, alpha=0.3, markeredgewidth=0)
        label = f"{hue}={level}" if hue else "mean" if len(means) < len(rows) else "trial"
        style = MARKERS[place] + ("-" if numeric else "")
        axes.plot(means.index, means, style, color=colour, markersize=5, label=label)
    if domain == "target":
        for part in ("baseline", "scaled"):
            means = table.groupby(name)[f"{part}/uar"].mean()
            look = {"color": "0.45", "linewidth": 1.3, "label": part}
            axes.plot(means.index, means, "--" if part == "baseline" else ":", **look)  # type: ignore[arg-type]
    picked = table[table["picked"]]
    star = {"markersize": 16 if len(picked) == 1 else 7, "color": "black", "fillstyle": "none"}
    axes.plot(picked[name], picked[metric], "*", label="the pick", **star)  # type: ignore[arg-type]
    axes.set_xlabel(name)
    if numeric and table[name].min() > 0 and table[name].max() >= 100 * table[name].min():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
        axes.xaxis.set_minor_formatter(lambda *_: "")
    elif numeric and np.all(table[name] % 1 == 0):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
