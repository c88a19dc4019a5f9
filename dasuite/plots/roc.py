"""ROC curves of source, target and baseline."""

import functools
import re
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from dasuite.evaluation.metrics import roc_curve
from dasuite.evaluation.predictions import GroundTruth, Predictions
from dasuite.plots.fonts import use_installed_fonts
from dasuite.plots.theme import COLOURS, encode_canvas, new_figure, shorten, theme, tints, wrapped

_LINES = {"baseline": (2.0, "--"), "source": (2.4, "-"), "target": (3.0, "-")}
_PALETTE = tints(COLOURS["source"], COLOURS["target"])
_LEGEND_ROWS = ("source", "target", "baseline")
_TITLE_CENTRE = 24  # in pixels from the top


class RocPlot:
    """A figure that is reused, since drawing its axes costs several times as much as its curves."""

    def __init__(self, subtitle: str) -> None:
        with theme():
            self.figure = new_figure(5, 5.2)
            self._axes = axes = self.figure.add_axes((0.15, 0.12, 0.81, 0.72))
            axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
            axes.set(xlabel="False positive rate", ylabel="True positive rate")
            axes.set_title(subtitle, fontsize=11, color="0.3")
            axes.plot([0, 1], [0, 1], ":", color="0.45", linewidth=1.3)
            axes.text(0.93, 0.84, "chance", rotation=44, color="0.4", size=11, ha="center")
            self._canvas = cast(FigureCanvasAgg, self.figure.canvas)
            use_installed_fonts(axes.title)
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(self.figure.bbox)
            self._drawn: dict[str, Any] = {}
            self._curves, self._keys, self._captions = {}, {}, {}
            for part, (width, style) in _LINES.items():
                look: dict[str, Any] = {"color": COLOURS[part], "lw": width, "linestyle": style}
                height = 0.2 - 0.075 * _LEGEND_ROWS.index(part)
                [self._curves[part]] = axes.plot([], [], **look)
                [self._keys[part]] = axes.plot([0.36, 0.44], [height] * 2, **look)
                self._captions[part] = axes.text(0.46, height, "", va="center", size=13)

    def png(
        self, title: str, truth: GroundTruth, predictions: Predictions, metrics: Mapping[str, float]
    ) -> bytes:
        self._canvas.restore_region(self._background)
        self._draw_title(title)
        for part, line in self._curves.items():
            labels = truth.annotations_of(part).codes
            curve = roc_curve(labels, getattr(predictions, part), truth.positive)
            line.set_data(*(curve or ([], [])))
            absent = "one class" if labels.max() >= 0 else "no labels"
            value = f"AUC {metrics[f'{part}/auc']:.2f}" if curve else absent
            self._draw_caption(part, f"{part}: {value}")
        for artist in (*self._curves.values(), *self._keys.values()):
            self._axes.draw_artist(artist)
        return encode_canvas(self.figure, _PALETTE)

    def _draw_title(self, title: str) -> None:
        """Paste it from pieces such as `k=3`, since text is slow to draw and trials share them."""
        pixels = np.asarray(self._canvas.buffer_rgba())
        lines = wrapped(title, 48, lines=2).splitlines()
        size, width = 15 if len(title) <= 38 else 11.5, pixels.shape[1]
        for number, line in enumerate(lines):
            pieces = [_text_pixels(piece, size) for piece in re.split(r"(?= \S+=)", line)]
            height, length, _ = (strip := np.hstack(pieces)[:, :width]).shape
            top = _TITLE_CENTRE + (2 * number - len(lines)) * height // 2
            pixels[top : top + height, (width - length) // 2 :][:, :length] = strip

    def _draw_caption(self, part: str, text: str) -> None:
        """Reuse a caption's pixels too, since an AUC has few values."""
        caption, canvas = self._captions[part], self._canvas
        if text in self._drawn:
            canvas.restore_region(self._drawn[text])
            return
        with theme():
            caption.set_text(text)
            self._axes.draw_artist(caption)
            self._drawn[text] = canvas.copy_from_bbox(caption.get_window_extent().padded(2))


@functools.lru_cache(maxsize=1024)
@theme()
def _text_pixels(text: str, size: float) -> np.ndarray:
    figure = new_figure(5, size / 62)
    drawn = figure.text(0, 0.24, text, size=size)
    use_installed_fonts(drawn)
    (canvas := cast(FigureCanvasAgg, figure.canvas)).draw()
    return np.asarray(canvas.buffer_rgba())[:, : round(drawn.get_window_extent().x1) + 1].copy()


_kept_plot = functools.lru_cache(maxsize=4)(RocPlot)


def _subtitle(truth: GroundTruth) -> str:
    pair = f"{shorten(truth.source.name, 22)} to {shorten(truth.target.name, 22)}"
    if truth.positive is None:
        return f"{pair}\nmean of the one-vs-rest curves"
    return f"{pair}\npositive: {shorten(truth.classes[truth.positive], 30)}"


def roc_png(
    title: str, truth: GroundTruth, predictions: Predictions, metrics: Mapping[str, float]
) -> bytes:
    return _kept_plot(_subtitle(truth)).png(title, truth, predictions, metrics)
