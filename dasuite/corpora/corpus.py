"""A corpus: one or more tables, filtered and pooled, with its labels mapped."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import CorpusSpec
from dasuite.corpora.speakers import named_speakers
from dasuite.corpora.table import CorpusTable
from dasuite.corpora.views import Features
from dasuite.errors import InputError
from dasuite.features.batch import BatchExtractor
from dasuite.features.extractor import Recording
from dasuite.tables.read import MISSING
from dasuite.text import listing, name_key, nearest_hint

_GENERIC_FILE_NAMES = ("corpus", "features", "data", "table")


@dataclass(frozen=True)
class Corpus:
    """The tables of one source or target, as one list of clips.

    Attributes
    ----------
    spec : CorpusSpec
        Its entry in the sweep file.
    tables : sequence of CorpusTable
    name : str
        What plots and tables call it.
    """

    spec: CorpusSpec
    tables: Sequence[CorpusTable]
    name: str

    @classmethod
    def open(cls, spec: CorpusSpec, name: str | None = None) -> "Corpus":
        """Read and check the tables. No recording is opened yet."""
        tables = [CorpusTable.read(path, spec.where) for path in spec.table]
        return cls(spec, tables, name or corpus_name(spec))

    @property
    def files(self) -> str:
        return listing(table.path for table in self.tables)

    @property
    def filtered_by_label(self) -> bool:
        return "label" in map(name_key, self.spec.where)

    @property
    def has_speakers(self) -> bool:
        return all(named_speakers(table).any() for table in self.tables)

    @cached_property
    def ids(self) -> list[str]:
        return self._pooled([table.ids for table in self.tables])

    @cached_property
    def origins(self) -> list[tuple[Path, int]]:
        """Each clip's file and row."""
        return [(table.path, row) for table in self.tables for row in table.rows]

    @cached_property
    def table_index(self) -> np.ndarray:
        """Which of the pooled tables each clip came from."""
        return np.repeat(range(len(self.tables)), [len(table.rows) for table in self.tables])

    @cached_property
    def speakers(self) -> list[str]:
        """Each clip's speaker, or else its id. In a pool, a name begins with its table's."""
        columns = []
        for table in self.tables:
            named = named_speakers(table)
            spelling = _usual_spellings(named)
            named = named.map(name_key).map(spelling)
            columns.append(
                named.where(named != "", "clip " + table.ids if named.any() else table.ids)
            )
        return self._pooled(columns)

    @cached_property
    def labels(self) -> list[str]:
        """After the label map; blank where a clip has none."""
        mapping = {name_key(old): new for old, new in self.spec.labels.items()}
        return [
            mapping.get(name_key(label), "" if label in MISSING else label)
            for table in self.tables
            for label in table.labels
        ]

    @cached_property
    def metadata(self) -> pd.DataFrame:
        return pd.concat([table.metadata for table in self.tables], ignore_index=True).fillna("")

    def classes(self) -> list[str]:
        """This corpus's classes, as a source: every clip needs a label."""
        for table in self.tables:
            if "label" not in table.table.cells:
                hint = nearest_hint("label", table.table.cells.columns).replace(
                    "Did you mean", "Should it be the name of"
                )
                raise InputError(f"{table.path}: a source needs a `label` column.{hint}")
        if "" in self.labels:
            raise self._label_error(self.labels.index(""), "a source clip needs a label.")
        spelling = _usual_spellings(self.labels)
        if len(spelling) < 2:
            raise InputError(
                f"{self.files}: a source needs two or more classes, but all its clips are "
                f"{self.labels[0]!r}."
            )
        return [spelling[key] for key in sorted(spelling)]

    def codes(self, classes: Sequence[str]) -> np.ndarray:
        """Each clip's index in `classes`, or -1 where it has no label."""
        code = {name_key(name): index for index, name in enumerate(classes)} | {"": -1}
        for label in dict.fromkeys(self.labels):
            if name_key(label) not in code:
                raise self._label_error(
                    self.labels.index(label),
                    f"the source has no class {label!r}; it has {listing(classes)}."
                    f"{nearest_hint(label, classes)} Rename it with `labels: {{{label}: ...}}`, "
                    "or leave its clips out with `where`.",
                )
        return np.array([code[name_key(label)] for label in self.labels])

    def feature_names(self, settings: Extraction, views: Collection[str] = ()) -> list[str]:
        names = (name for table in self.tables for name in table.feature_names(settings, views))
        return list(dict.fromkeys(names))

    def require(self, names: Sequence[str], settings: Extraction, remedy: str) -> None:
        """Refuse a corpus that has no way to give each of the named features."""
        present = self.feature_names(settings, _prefixes(names))
        spellings = spellings_in(present, names)
        if absent := [name for name in names if name not in spellings]:
            spare = set(present) - set(spellings.values())
            worded = absent[0] in self.metadata
            hint = " That column holds words here." if worded else nearest_hint(absent[0], spare)
            raise InputError(
                f"{self.files}: lacks {len(absent):,} of the features needed: "
                f"{listing(absent, 3)}.{hint} {remedy}"
            )

    def features(self, names: Sequence[str], extractor: BatchExtractor) -> Features:
        frames, lacking = [], []
        for table in self.tables:
            spellings = spellings_in(
                table.feature_names(extractor.settings, _prefixes(names)), names
            )
            frame, reasons = table.features(list(spellings.values()), extractor)
            frames.append(frame.set_axis(list(spellings), axis=1))
            lacking += reasons
        return Features(pd.concat(frames, ignore_index=True).reindex(columns=names), lacking)

    def recordings(self, view: str, settings: Extraction) -> list[Recording | None]:
        return [each for table in self.tables for each in table.recordings.behind(view, settings)]

    def frames(
        self, views: Sequence[str], clips: Sequence[int], extractor: BatchExtractor
    ) -> dict[str, Iterator[dict[str, np.ndarray]]]:
        """For each view, the frames of these clips, which must all have it."""

        def read(view: str) -> Iterator[dict[str, np.ndarray]]:
            every = self.recordings(view, extractor.settings)
            return (frames for frames, _ in extractor.sequences([every[clip] for clip in clips]))

        return {view: read(view) for view in views}

    def _pooled(self, columns: list[pd.Series]) -> list[str]:
        if len(columns) == 1:
            return list(columns[0])
        prefixes = distinct_names([table.path for table in self.tables])
        return [f"{p}/{cell}" for p, cells in zip(prefixes, columns, strict=True) for cell in cells]

    def _label_error(self, clip: int, cause: str) -> InputError:
        path, row = self.origins[clip]
        return next(t.table for t in self.tables if t.path == path).error(row, "label", cause)


def _prefixes(names: Sequence[str]) -> set[str]:
    return {name.partition(".")[0].lower() for name in names}


def spellings_in(present: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """How a table with the columns `present` spells each of `names` that it has."""
    exact = set(present)
    loose = {name_key(name): name for name in exact.difference(names)}
    found = {name: name if name in exact else loose.get(name_key(name)) for name in names}
    return {name: spelling for name, spelling in found.items() if spelling is not None}


def corpus_name(spec: CorpusSpec, others: Sequence[CorpusSpec] = ()) -> str:
    """`rlt[sex=F]`: short, but distinct from the other corpora of its sweep."""
    if spec.name:
        return spec.name
    paths = list(dict.fromkeys(path for each in (spec, *others) for path in each.table))
    names = dict(zip(paths, distinct_names(paths), strict=True))
    conditions = ", ".join(f"{column}={'|'.join(values)}" for column, values in spec.where.items())
    name = "+".join(names[path] for path in spec.table) + (f"[{conditions}]" if conditions else "")
    return name if len(name) <= 200 else name[:199] + "…"


def distinct_names(paths: Sequence[Path]) -> list[str]:
    short = [
        path.parent.name if path.stem.lower() in _GENERIC_FILE_NAMES else path.stem
        for path in paths
    ]
    longer = [f"{path.parent.name}/{path.name}" for path in paths]
    numbered = [f"{name}#{number}" for number, name in enumerate(short, 1)]
    return next(names for names in (short, longer, numbered) if len(set(names)) == len(paths))


def _usual_spellings(names: Sequence[str] | pd.Series) -> dict[str, str]:
    counts = Counter(names)
    return {name_key(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}


def common_extraction(corpora: Sequence[Corpus], asked: Extraction) -> Extraction:
    """The settings that all these corpora's built-in features share."""
    tables = [table for corpus in corpora for table in corpus.tables]
    found = [(table.path, used) for table in tables if (used := table.extraction(asked))]
    for path, used in found:
        if used.summary() != found[0][1].summary():
            raise InputError(
                f"{found[0][0]} and {path} give features under different extraction settings: "
                f"{found[0][1].summary()} and {used.summary()}. Extract both alike."
            )
    return found[0][1] if found else asked
