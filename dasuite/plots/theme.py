"""One colour-blind-safe look for every figure, set only while a figure is drawn."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from dasuite.plots.fonts import FAMILY, outline_other_scripts, use_installed_fonts

PALETTE = sns.color_palette("colorblind")
MARKERS = "o^sDvPX<>p*"
COLOURS = {
    "source": PALETTE[0],
    "target": PALETTE[3],
    "baseline": (0.42, 0.42, 0.42),
    "scaled": PALETTE[2],
}
DOMAIN_TITLES = {"source": "source (out of fold)", "target": "target"}
COLUMN = 5.0  # in inches. A figure this wide stays legible in a paper's column, and on a phone.

_STYLE: dict[Any, Any] = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("notebook", font_scale=1.1),
    "font.sans-serif": [FAMILY],
    "grid.color": "0.92",
    "legend.frameon": False,
    "figure.dpi": 100,
    "text.parse_math": False,  # A label such as $5 must stay text.
    "text.usetex": False,
    # Publishers refuse Type 3. Each embedded face costs a PDF 0.15 s, so no figure uses bold.
    "pdf.fonttype": 42,
}
_PAPER: dict[Any, Any] = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "figure.titlesize"], 11),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 10),
    **{"legend.columnspacing": 1.0, "legend.handletextpad": 0.4, "legend.labelspacing": 0.3},
    "legend.handlelength": 1.5,
    "axes.linewidth": 0.8,
}


@contextmanager
def theme(paper: bool = False) -> Iterator[None]:
    """With `paper`, text is smaller than in MLflow, which shows figures three abreast."""
    with matplotlib.rc_context(_STYLE | (_PAPER if paper else {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(width: float, height: float, **options: Any) -> Figure:
    figure = Figure((width, height), **options)
    FigureCanvasAgg(figure)
    return figure


def paper_figure(title: str, width: float, height: float) -> Figure:
    """Make a figure that lays itself out. It grows by what a title of several lines needs."""
    title = "\n".join(wrapped(line, int(11 * width), lines=4) for line in title.split("\n"))
    figure = new_figure(width, height + 0.2 * title.count("\n"), layout="constrained")
    figure.suptitle(title)
    return figure


def wrapped(text: str, width: int, lines: int) -> str:
    return textwrap.fill(text, width, max_lines=lines, placeholder="…", break_on_hyphens=False)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def tints(*colours: tuple[float, ...]) -> Image.Image:
    """Make the PNG palette for a figure that is drawn in these colours and in greys, on white."""
    # Paler tints would be taken for white, or for the grid's grey.
    greys = np.outer(np.r_[1, np.linspace(0, 0.94, 48)], np.ones(3))
    blends = [1 - np.outer(np.linspace(0.2, 1, 32), 1 - np.array(rgb)) for rgb in colours]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * np.vstack([greys, *blends])).astype(np.uint8).tobytes())
    return palette


def encode_canvas(figure: Figure, palette: Image.Image | None = None) -> bytes:
    """Encode what has been drawn so far as a PNG.

    Light compression takes a quarter of the time, and a palette a third of that.
    """
    pixels = np.asarray(figure.canvas.buffer_rgba())  # type: ignore[attr-defined]
    image, buffer = Image.fromarray(pixels).convert("RGB"), io.BytesIO()
    if palette:
        image = image.quantize(palette=palette, dither=Image.Dither.NONE)
    image.save(buffer, "png", compress_level=2)
    return buffer.getvalue()


def png(figure: Figure) -> bytes:
    with theme():
        use_installed_fonts(figure)
        figure.canvas.draw()
    return encode_canvas(figure)


def png_and_pdf(figure: Figure) -> tuple[bytes, bytes]:
    """Encode a figure for the report: for a sharp screen, and for print."""
    figure.set_dpi(140)
    image, buffer = png(figure), io.BytesIO()
    figure.set_layout_engine("none")  # It is laid out now, and doing so again is half the cost.
    with theme():
        outline_other_scripts(figure)
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return image, buffer.getvalue()
