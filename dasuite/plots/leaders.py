"""A study's leading trials side by side, pasted from the plots that they have stored."""

import io
import textwrap
from collections.abc import Sequence

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

_COLUMN, _HEADING, _MARGIN = 340, 70, 5  # Three columns fit MLflow's page in a window of 1280 px.


def leaders_png(leaders: Sequence[tuple[str, str, list[bytes]]]) -> bytes:
    """Give each trial a column: its title, its line of scores, and under them its PNG files."""
    columns = [list(map(_as_wide_as_a_column, plots)) for *_, plots in leaders]
    height = _HEADING + max(sum(plot.height for plot in column) for column in columns)
    sheet = Image.new("RGB", (_COLUMN * len(leaders), height), "white")
    draw, font = ImageDraw.Draw(sheet), font_manager.findfont("DejaVu Sans")
    for index, ((title, scores, _), column) in enumerate(zip(leaders, columns, strict=True)):
        left, top = index * _COLUMN, _HEADING
        draw.rectangle((left + _MARGIN, 0, left + _COLUMN - _MARGIN, top - _MARGIN), "#eeeeee")
        title = textwrap.fill(title, 36, max_lines=2, placeholder="…", break_on_hyphens=False)
        for text, size, middle in (
            (title, 14 if "\n" in title else 16, 21),
            (scores, 15, 51),
        ):
            face = ImageFont.truetype(font, size)
            draw.text((left + _COLUMN / 2, middle), text, "black", face, "mm", align="center")
        for plot in column:
            sheet.paste(plot, (left, top))
            top += plot.height
    sheet.save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def _as_wide_as_a_column(png: bytes) -> Image.Image:
    plot = Image.open(io.BytesIO(png)).convert("RGB")
    return plot.resize((_COLUMN, plot.height * _COLUMN // plot.width))
