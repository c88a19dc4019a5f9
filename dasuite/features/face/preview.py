"""A contact sheet that shows whose face was followed."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from dasuite.features.extractor import Recording
from dasuite.features.face.video import pictures

FRAMES = 6
CLIPS_A_SHEET = 40
_WIDTH, _HEIGHT, _CAPTION = 200, 124, 22
_MARK = "#ffd400"


def strip(
    caption: str, recording: Recording | None, sequences: dict[str, np.ndarray]
) -> Image.Image:
    """Draw one clip's landmarks on frames spread over the time that its face was tracked."""
    row = Image.new("RGB", (FRAMES * _WIDTH, _CAPTION + _HEIGHT * bool(sequences)), "white")
    ImageDraw.Draw(row).text((4, 3), caption, "black", font_size=14)
    if recording is None or not sequences:
        return row
    moments = np.linspace(0, len(sequences["time"]) - 1, FRAMES).round().astype(int)
    for column, moment in enumerate(moments.tolist()):
        start = recording.start + sequences["time"][moment]
        for _, picture in pictures(replace(recording, start=start, end=start + 0.5), rate=1):
            small = ImageOps.contain(picture, (_WIDTH - 2, _HEIGHT - 2))
            points, draw = sequences["landmarks"][moment] * small.size, ImageDraw.Draw(small)
            draw.rectangle([*(points.min(axis=0) - 3), *(points.max(axis=0) + 3)], None, _MARK, 2)
            draw.point(points.ravel().tolist(), _MARK)
            row.paste(small, (column * _WIDTH, _CAPTION))
    return row


def sheet(strips: list[Image.Image]) -> Image.Image:
    page = Image.new("RGB", (FRAMES * _WIDTH, sum(row.height for row in strips)))
    top = 0
    for row in strips:
        page.paste(row, (0, top))
        top += row.height
    return page
