"""The class that every view of recordings is made from, and what it takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dasuite.config.extraction import Extraction
from dasuite.features.attributes import attribute_names
from dasuite.features.cues import VIEWS_OF_CUE, cue_of, feature_name

TRANSCRIPT = "transcript"  # This column holds the input itself, where the others name a file.
FEWEST_FRAMES = 3  # With fewer, a face's deviations and changes would be zeros, not data.


class Unusable(Exception):
    """A recording gives no features. The message is the reason that the user sees."""


class Unreadable(Unusable):
    """A file could not be read. The disk may be at fault, so this verdict is not cached."""


@dataclass(frozen=True)
class Recording:
    """One clip's input to one extractor.

    Attributes
    ----------
    extractor : Extractor
        What reads it. It travels to the worker with the recording.
    path : Path
        The file. A transcript has none.
    start, end : float
        The clip's part of the file, in seconds.
    column : str
        The table's column that gave the input.
    text : str
        The transcript, or the clip's id where one file may hold many clips.
    sound : str
        Where one file may hold many clips, the clip's `audio` or `video` as the table spells it.
    """

    extractor: "Extractor" = field(hash=False)  # A subclass that is a dataclass has no hash.
    path: Path = Path()
    start: float = 0.0
    end: float = float("inf")
    column: str = ""
    text: str = ""
    sound: str = ""


@dataclass
class Reading:
    """What an extractor returns when it has more to give than a vector.

    Attributes
    ----------
    blocks : dict
        Arrays of frames × cues, keyed by their cues. The calculators summarise them.
    lacking : dict
        For each absent cue, the reason.
    vector : ndarray
        The values of the extractor's `feature_names`.
    sequences : dict
        Named arrays that are kept whole, for the networks that read frames.
    """

    blocks: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
    vector: np.ndarray = field(default_factory=lambda: np.empty(0))
    sequences: dict[str, np.ndarray] = field(default_factory=dict)


class Extractor(ABC):
    """A view of recordings: its columns, its cache key and its extraction.

    A subclass sets `name`, and defines `feature_names` and `extract`. It is sent to the workers
    by cloudpickle, so it should load a large model in `extract`, through a cached function.

    Attributes
    ----------
    name : str
        The view's name in a sweep file, and the prefix of its features.
    columns : tuple of str, default ("audio", "video")
        The table's columns that can give the input. The first that a row fills is used. Each
        names a file, except `transcript`.
    revision : int, optional
        Results are cached only if this is set. Raise it with any change to what `extract` computes.
    packages : tuple of str
        Installed packages whose versions are part of the cache key.
    depends_on : tuple of str
        The settings under `extraction:` that it reads, which are part of the cache key too.
    cues : tuple of str
        The built-in cues whose frames it reads. Their attributes come before its other features.
    tracker : str
        The value of `extraction: {tracker: ...}` that chooses its cues, if any.
    notice : str
        What a user of its cues is told.
    extra : str
        The optional extra of dasuite that it needs, if any.
    has_frames : bool
        Whether its readings have `sequences`, which are kept in the cache.
    goes_first : bool
        Whether it needs so much memory that it should run while the workers are still small.
    swept_by_default : bool
        Whether a sweep without `studies:` tries it, although `all` leaves it out.
    count_gpus : callable, optional
        Gives, on a worker, the number of GPUs that it can use. Its clips then go to a worker a GPU.
    """

    name: str
    columns: tuple[str, ...] = ("audio", "video")
    revision: int | None = None
    packages: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    tracker = notice = extra = ""
    has_frames = goes_first = swept_by_default = False
    count_gpus: Callable[[], int] | None = None

    def feature_names(self, settings: Extraction) -> Sequence[str]:
        """Name the values that `extract` returns.

        Parameters
        ----------
        settings : Extraction
            The sweep file's ``extraction:``.

        Returns
        -------
        sequence of str
            A name for each value, without the view's prefix.
        """
        return []

    @abstractmethod
    def extract(self, recording: Recording, settings: Extraction) -> ArrayLike | Reading:
        """Compute one clip's features. It runs on a worker.

        Parameters
        ----------
        recording : Recording
            The clip's file or transcript, and its `start` and `end`.
        settings : Extraction
            The sweep file's ``extraction:``.

        Returns
        -------
        array-like of shape (n_features,), or Reading
            A value for each of `feature_names`.

        Raises
        ------
        InputError
            To leave the clip out. Its message is the reason that the user sees.
        """

    def cache_key(self, settings: Extraction) -> dict[str, Any]:
        """Name what the features depend on, beyond the recording, `revision` and `packages`.

        Parameters
        ----------
        settings : Extraction
            The sweep file's ``extraction:``.

        Returns
        -------
        dict
            JSON data, in which a `Path` stands for the file's content. By default it holds the
            instance's attributes and the settings in `depends_on`.
        """
        return vars(self) | {name: getattr(settings, name) for name in self.depends_on}

    def pinned(self, settings: Extraction) -> Extraction:
        """The settings, with whatever may differ on another machine or day written out."""
        return settings

    def prepare(self, settings: Extraction) -> None:  # noqa: B027
        """Fetch what the workers will need. It runs in the driver, if any clip is not cached."""

    def for_recordings(self, recordings: Iterable[Recording]) -> Self:
        """Return the extractor for a table's recordings, if its features depend on them."""
        return self

    def offered(
        self, filled: Collection[str], asked: Collection[str], settings: Extraction
    ) -> list[str]:
        """List the features of a table that has these `filled` columns, for the `asked` views."""
        return self.named_features(settings) if self.name in asked else []

    def follows_settings(self, feature: str) -> bool:
        """Tell whether a column of this name comes from this view and depends on the settings."""
        return cue_of(feature) in self.cues

    @property
    def views(self) -> list[str]:
        """The names by which a study can ask for its features."""
        of_cues = dict.fromkeys(view for cue in self.cues for view in VIEWS_OF_CUE[cue])
        return list(of_cues) or [self.name]

    def cue_features(self, settings: Extraction) -> list[str]:
        attributes = attribute_names(settings.calculators) if self.cues else []
        return [feature_name(cue, attribute) for cue in self.cues for attribute in attributes]

    def named_features(self, settings: Extraction) -> list[str]:
        return [f"{self.name}.{name}" for name in self.feature_names(settings)]


def mean_and_deviation(frames: np.ndarray) -> np.ndarray:
    """Return the first column's mean and standard deviation, then the second's, and so on."""
    return np.column_stack(
        [frames.mean(axis=0, dtype=float), frames.std(axis=0, dtype=float)]
    ).ravel()


def mean_and_deviation_names(names: Sequence[str]) -> list[str]:
    return [f"{name}_{statistic}" for name in names for statistic in ("mean", "sd")]
