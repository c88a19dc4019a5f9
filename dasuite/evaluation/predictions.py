"""A trial's predictions, the clips that they are for, and the files that hold them."""

import csv
import io
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from dasuite.cache import cached
from dasuite.digests import fingerprint
from dasuite.evaluation import metrics
from dasuite.steps.average import average
from dasuite.tables.write import csv_text
from dasuite.words import Words

# Each of a trial's files holds these parts of its `Predictions`.
FILES = {"predictions.csv": ("source", "target"), "baselines.csv": ("baseline", "scaled")}
# Shares of up to 100 votes, such as 1/3, are written to eight places, which saves a fifth of a
# file. They are restored when read, or an ensemble's ties would fall otherwise than in its model.
_SHARES = np.unique([votes / k for k in range(1, 101) for votes in range(k + 1)])
_SHORT_SHARES = _SHARES.round(8)


class Annotations(BaseModel):
    """What is known of a corpus's clips. A label is an index into the classes, or -1 for none."""

    name: str
    ids: list[str]
    speakers: list[str]
    labels: list[int]
    metadata: dict[str, list[str]] = Field(default_factory=dict)
    speakers_known: bool = True  # It is false for recordings that name no speakers.

    @cached_property
    def codes(self) -> np.ndarray:
        return np.array(self.labels)


class GroundTruth(BaseModel):
    """The clips of a study. It alone holds the target's labels, and no method is handed it."""

    classes: list[str]
    positive: int | None
    source: Annotations
    target: Annotations
    folds: list[int]
    words: Words = Words()

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.model_dump_json())

    @property
    def identity(self) -> str:
        """A digest of all that a trial depends on. Metadata can change without a new study."""
        rows = [[side.ids, side.speakers, side.labels] for side in (self.source, self.target)]
        return fingerprint(self.classes, self.positive, rows, self.folds)

    def annotations_of(self, part: str) -> Annotations:
        return self.source if part == "source" else self.target


class Predictions(NamedTuple):
    """Probabilities: out of fold on the source, and on the target with and without adaptation."""

    source: np.ndarray
    target: np.ndarray
    baseline: np.ndarray
    scaled: np.ndarray

    @classmethod
    def mean(cls, members: Sequence["Predictions"]) -> "Predictions":
        return cls(*(average(parts) for parts in zip(*members, strict=True)))

    @property
    def adapts(self) -> bool:
        return not np.array_equal(self.target, self.baseline)

    def metrics(self, truth: GroundTruth) -> dict[str, float]:
        scores = {
            f"{part}/{name}": value
            for part, probabilities in self._asdict().items()
            for name, value in metrics.score(
                truth.annotations_of(part).codes, probabilities
            ).items()
        }
        sizes = {"source/n": len(self.source), "target/n": len(self.target)}
        return {"score": scores["source/uar"], **scores, **sizes}

    def files(self, truth: GroundTruth) -> dict[str, bytes]:
        header = ["domain", "id", "speaker", "label", *prediction_columns(truth.classes)]
        return {
            file: "".join(
                [csv_text([header]), *(_lines(truth, part, getattr(self, part)) for part in parts)]
            ).encode()
            for file, parts in FILES.items()
        }


def _lines(truth: GroundTruth, part: str, probabilities: np.ndarray) -> str:
    """Write one part as CSV. The row headings are cached, since every trial has the same."""
    distinct, indices = np.unique(probabilities, return_inverse=True)
    written = _replaced(distinct, _SHARES, _SHORT_SHARES)
    shares = np.array([f",{value}" for value in written.tolist()], dtype=object)
    answers = np.array([csv_text([["", name]])[:-1] for name in truth.classes], dtype=object)
    headings = cached(("row headings", truth.digest, part), lambda: _row_headings(truth, part))
    pieces = [headings, answers[probabilities.argmax(axis=1)], shares[indices]]
    return "".join(np.column_stack([*pieces, np.full(len(indices), "\n")]).ravel().tolist())


def _row_headings(truth: GroundTruth, part: str) -> np.ndarray:
    clips, names = truth.annotations_of(part), [*truth.classes, ""]
    rows = zip(clips.ids, clips.speakers, clips.labels, strict=True)
    lines = (csv_text([[part, clip, speaker, names[label]]]) for clip, speaker, label in rows)
    return np.array([line[:-1] for line in lines], dtype=object)


def prediction_columns(classes: Sequence[str]) -> list[str]:
    return ["prediction", *(f"p_{name}" for name in classes)]


def read_probabilities(file: bytes) -> Mapping[str, np.ndarray]:
    """Read one of `FILES`, and return the probabilities of each of its parts."""
    parts: dict[str, list[list[str]]] = {}
    rows = csv.reader(io.StringIO(file.decode(), newline=""))
    first = next(rows).index("prediction") + 1
    for row in rows:
        parts.setdefault(row[0], []).append(row[first:])
    return {
        part: _replaced(np.array(cells, dtype=float), _SHORT_SHARES, _SHARES)
        for part, cells in parts.items()
    }


def _replaced(values: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Put its `new` counterpart in place of each value that the sorted array `old` holds."""
    at = np.searchsorted(old[:-1], values)
    return np.where(old[at] == values, new[at], values)
