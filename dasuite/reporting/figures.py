"""Drawing the report's figures on workers. Each is a PNG for the page and a PDF for a paper."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from dasuite.console import Reporter
from dasuite.domain import Domain
from dasuite.evaluation.embedding import Embedding, embed
from dasuite.evaluation.gap import unadapted
from dasuite.evaluation.predictions import GroundTruth
from dasuite.plots.stages import stages_figure
from dasuite.plots.theme import png_and_pdf
from dasuite.workers import Shared, WorkerDied, Workers


@dataclass(frozen=True)
class Picture:
    """A figure's place on the page. One that `is_wide` scrolls on a narrow screen."""

    name: str
    caption: str
    is_wide: bool


class Gallery:
    """Collects the figures that the page asks for, and then draws them all at once."""

    def __init__(self) -> None:
        self._jobs: dict[str, Callable[[], Figure]] = {}
        self.images: dict[str, str] = {}

    def add(
        self, name: str, caption: str, draw: Callable[..., Figure], *data: Any, wide: bool = False
    ) -> Picture:
        """`name` may hold the user's words, and becomes the name of a file."""
        *words, kind = re.findall(r"[^\W_]+", name.lower())
        # Even at four bytes a character, this fits in a file's name.
        name = "-".join(filter(None, ["-".join(words)[-48:].strip("-"), kind]))
        if name in self._jobs:
            name += f"-{len(self._jobs)}"
        self._jobs[name] = partial(draw, *data)
        return Picture(name, caption, wide)

    def draw(self, workers: Workers, reporter: Reporter) -> dict[str, bytes]:
        """Fill `images`, and return the PDFs by their paths."""
        for name, job in self._jobs.items():
            workers.submit(name, _rendered, job)
        files = {}
        with reporter.progress("Figures", len(self._jobs)) as advance:
            for name, drawn in workers.results():
                if isinstance(drawn, WorkerDied):
                    raise drawn
                png, files[f"figures/{name}.pdf"] = drawn
                self.images[name] = base64.b64encode(png).decode()
                advance(1)
        return files


def before_and_after(
    title: str,
    truth: GroundTruth,
    after: Embedding,
    corpora: Mapping[str, Sequence[str]],
    domains: Shared[tuple[Domain, Domain]],
    seed: int,
) -> Figure:
    """No trial embeds the unadapted features, since that would slow every sweep."""
    before = embed(*unadapted(*domains.get()), truth, seed)
    stages = {"before adaptation": before, "after adaptation": after}
    return stages_figure(title, truth, stages, corpora)


def _rendered(draw: Callable[[], Figure]) -> tuple[bytes, bytes]:
    return png_and_pdf(draw())
