"""Turning scaled clips into a network's batches: vectors or windows for each modality."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dasuite.networks.architecture import VIEW_OF, Architecture
from dasuite.networks.frames import Framed, window_rows
from dasuite.networks.sparse_layer import coded

WINDOWS = 8  # A clip's prediction is the mean over this many windows.
_ROWS_AT_ONCE, _FRAMED_CLIPS_AT_ONCE = 1024, 8


@dataclass(frozen=True)
class Feed:
    """Builds batches. `dictionary` holds the sparse layer's atoms, and is empty without one."""

    architecture: Architecture
    dictionary: np.ndarray

    def banks(self, corpora: Sequence[Framed]) -> list[np.ndarray]:
        """For each modality, the vectors or frames of all these clips, stacked in one array."""
        vectors = self._vectors(np.vstack([corpus.vectors for corpus in corpora], dtype=np.float32))
        clips = [(corpus, clip) for corpus in corpora for clip in range(len(corpus))]
        return [
            np.vstack([self._frames(encoder, *clip).astype(np.float16) for clip in clips])
            if encoder in VIEW_OF
            else np.ascontiguousarray(next(vectors))
            for encoder in self.architecture.encoders
        ]

    def rows(
        self, corpora: Sequence[Framed], clips: np.ndarray, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """The clips' row indices in each bank. A clip's windows share one random position."""
        positions, indices = rng.random(clips.shape), []
        for encoder in self.architecture.encoders:
            if view := VIEW_OF.get(encoder):
                lengths = np.array([len(clip) for rows in corpora for clip in rows.frames[view]])
                starts = (np.cumsum(lengths) - lengths)[clips, np.newaxis]
                indices.append(starts + window_rows(view, lengths[clips], positions))
            else:
                indices.append(clips)
        return [index.astype(np.int32) for index in indices]

    def to_predict(self, corpus: Framed) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Yield each batch's number of clips, and each modality's inputs with one row a window."""
        size = _FRAMED_CLIPS_AT_ONCE if corpus.frames else _ROWS_AT_ONCE
        for first in range(0, len(corpus), size):
            group = corpus[first : first + size]
            vectors = self._vectors(group.vectors.repeat(WINDOWS if corpus.frames else 1, axis=0))
            inputs = [
                np.vstack([self._windows(encoder, group, clip) for clip in range(len(group))])
                if encoder in VIEW_OF
                else next(vectors)
                for encoder in self.architecture.encoders
            ]
            yield len(group), inputs

    def _vectors(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        modalities = zip(self.architecture.encoders, self.architecture.inputs, strict=True)
        widths = [width for encoder, width in modalities if encoder not in VIEW_OF]
        return iter(np.split(rows, np.cumsum(widths, dtype=int)[:-1], axis=1))

    def _windows(self, encoder: str, corpus: Framed, clip: int) -> np.ndarray:
        view = VIEW_OF[encoder]
        rows = window_rows(view, len(corpus.frames[view][clip]), np.linspace(0, 1, WINDOWS))
        return self._frames(encoder, corpus, clip, rows.ravel()).reshape(*rows.shape, -1)

    def _frames(
        self, encoder: str, corpus: Framed, clip: int, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        frames = corpus.read(VIEW_OF[encoder], clip, rows)
        return coded(frames, self.dictionary) if encoder == "scnn" else frames
