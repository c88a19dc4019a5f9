"""One corpus as a fit sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from dasuite.cache import Key, derive_key

Role = Literal["source", "target"]
HIDDEN = -1  # The label of a source row that is held out.


@dataclass(frozen=True, eq=False)
class Domain:
    """The rows of a source or a target. A target cannot hold labels.

    Parameters
    ----------
    features : array of shape (n_rows, n_features), Framed, or a function that returns one
        Read them as `X`. A function lets a trial skip arrays whose results are cached.
    role : {"source", "target"}
        Whose scaling and alignment these rows get.
    y : array of shape (n_rows,), optional
        A source's class codes, from 0.
    name : str
        What tables and plots call the corpus.
    views : mapping of str to int
        Each view's number of columns, in the order in which they stand in `X`.
    ids, speakers, corpora : arrays of shape (n_rows,), optional
        Each row's id, its speaker, and the number of the table that it was pooled from.
    shares : array of shape (n_classes,), optional
        A target's class shares, where the user knows them.
    is_fold : bool
        Whether this target is a held-out fold of the source's own corpus.
    key : hashable, optional
        Names these rows and features in the cache. Without it, nothing is cached.
    """

    features: Any
    role: Role = "target"
    y: np.ndarray | None = None
    name: str = ""
    views: Mapping[str, int] = field(default_factory=dict)
    ids: np.ndarray | None = None
    speakers: np.ndarray | None = None
    corpora: np.ndarray | None = None
    shares: np.ndarray | None = None
    is_fold: bool = False
    key: Key = None

    def __post_init__(self) -> None:
        if self.role not in ("source", "target"):
            raise ValueError(f"domain must be 'source' or 'target', got {self.role!r}.")
        if self.role == "target" and self.y is not None:
            raise TypeError("A target has no labels. They are only for scoring, in `GroundTruth`.")

    @cached_property
    def X(self) -> Any:
        return self.read()

    def read(self) -> Any:
        """`X` for one use, without keeping a large array alive afterwards."""
        return self.features() if callable(self.features) else self.features

    @property
    def columns(self) -> np.ndarray:
        """`X` without any frames."""
        return getattr(self.X, "vectors", self.X)

    def with_columns(self, columns: np.ndarray) -> Any:
        """`X` with other columns, and the same frames."""
        return replace(self.X, vectors=columns) if hasattr(self.X, "vectors") else columns

    @property
    def is_pooled(self) -> bool:
        return self.corpora is not None and bool(np.ptp(self.corpora))

    def as_one_corpus(self) -> Self:
        """The same rows, without the knowledge of which table each came from."""
        if not self.is_pooled:
            return self
        return replace(self, corpora=None, key=derive_key(self.key, "as one corpus"))

    @property
    def labels(self) -> np.ndarray:
        """`y`, for a step that needs it."""
        if self.y is None:
            raise ValueError("Only a step with `reads_labels = True` is given the source's labels.")
        return self.y

    @property
    def labels_key(self) -> Key:
        """Names the features and the labels together."""
        return derive_key(self.key, self.labels.tobytes())

    def with_features(self, compute: Callable[[], Any], key: Key, **changes: Any) -> Self:
        """The same rows with other features, which are computed only if they are needed."""
        return replace(self, features=compute() if key is None else compute, key=key, **changes)

    def select(self, mask: np.ndarray) -> Self:
        """The rows where `mask` is true."""
        if mask.all():
            return self
        columns = {name: getattr(self, name) for name in ("y", "ids", "speakers", "corpora")}
        selected = {name: column[mask] for name, column in columns.items() if column is not None}
        key = derive_key(self.key, np.packbits(mask).tobytes())
        return self.with_features(lambda: self.X[mask], key, **selected)

    def hide_labels(self, mask: np.ndarray) -> Self:
        return replace(self, y=np.where(mask, HIDDEN, self.labels))

    def as_source(self, y: np.ndarray | None = None) -> Self:
        """These rows in the source's role, without labels unless they are given."""
        return replace(self, role="source", y=y, shares=None, is_fold=False)

    def as_target(self, is_fold: bool = False) -> Self:
        return replace(self, role="target", y=None, is_fold=is_fold)
