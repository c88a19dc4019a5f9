"""A source and a target made ready for a study: checked, extracted, and cut to usable clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.config.document import Place
from dasuite.config.sweep import SweepConfig, parts_of
from dasuite.corpora import leaks
from dasuite.corpora.corpus import Corpus, common_extraction
from dasuite.corpora.trackers import refuse_mixed_trackers
from dasuite.corpora.views import (
    Features,
    View,
    columns_of,
    matching,
    narrow,
    resolve,
    views_of,
)
from dasuite.errors import InputError
from dasuite.evaluation.predictions import Annotations
from dasuite.features.batch import BatchExtractor
from dasuite.features.cues import cue_of
from dasuite.features.views import view_notices
from dasuite.text import counted, find_name, listing, nearest_hint, unknown


class LeftOut(NamedTuple):
    domain: str
    id: str
    reason: str


@dataclass(frozen=True)
class ViewData:
    """One view of a source and a target, as arrays.

    Attributes
    ----------
    view : dict of str to list of str
        The names of the feature columns, by modality.
    X_source, X_target : ndarray of shape (n_clips, n_features)
    source, target : Annotations
        The id, speaker and label of each row.
    source_corpora, target_corpora : ndarray of int
        Which of the pooled tables each row came from.
    same_rows : bool
        Whether the target is the source, row for row.
    shared_speakers : bool
        Whether the rows differ but the people do not, as `speakers: shared` allows.
    left_out : list of LeftOut
    notices : list of str
    index : dict of str to ndarray of int
        For "source" and "target", each row's position in its corpus.
    """

    view: View
    X_source: np.ndarray
    X_target: np.ndarray
    source: Annotations
    target: Annotations
    source_corpora: np.ndarray
    target_corpora: np.ndarray
    same_rows: bool
    shared_speakers: bool
    left_out: list[LeftOut]
    notices: list[str]
    index: dict[str, np.ndarray]


class CorpusPair:
    """Making one checks all that can be checked without opening a recording."""

    def __init__(
        self, config: SweepConfig, source: Corpus, target: Corpus, views: Sequence[str]
    ) -> None:
        self.config, self.source, self.target = config, source, target
        self.classes = source.classes()
        self.codes = {"source": source.codes(self.classes), "target": target.codes(self.classes)}
        self.positive = self._positive()
        self.extraction = common_extraction([source, target], config.extraction)
        self._check_features(views)
        self._columns: dict[str, None] = {}
        self._features: dict[str, Features] = {}
        if config.select == "oracle" and self.codes["target"].max() < 0:
            raise config.error(["select"], f"`oracle` needs labels, and {target.files} has none.")

    @property
    def corpora(self) -> dict[str, Corpus]:
        return {"source": self.source, "target": self.target}

    def view(self, name: str, place: Place) -> View:
        """Resolve a view, and note that its features are needed."""
        config = self.config
        names = self.source.feature_names(config.extraction, parts_of(name))
        try:
            view = resolve(name, views_of(narrow(names, config.features, config.ignore)))
        except ValueError as error:
            raise config.error(place, f"in {self.source.name}, {error}") from error
        refuse_mixed_trackers(name, columns_of(view), [self.source, self.target], config, place)
        remedy = "Choose another view, or leave them out with `ignore:`."
        self.target.require(columns_of(view), self.config.extraction, remedy)
        self._columns |= dict.fromkeys(columns_of(view))
        return view

    def load(self, extractor: BatchExtractor) -> None:
        for domain, corpus in self.corpora.items():
            self._features[domain] = corpus.features(list(self._columns), extractor)

    def select(self, view: View, alongside: Sequence[View]) -> ViewData:
        """Keep the clips that have `view`, and every view `alongside` it."""
        name, notices = "+".join(view), self._notices()
        notices += view_notices(columns_of(view))
        undefined = set().union(*(features.undefined() for features in self._features.values()))
        if dropped := [column for column in columns_of(view) if column in undefined]:
            notices.append(
                f"{name}: {counted(len(dropped), 'feature')} left out, since tsfresh gives no "
                f"value for some clip: {listing(dropped, 2)}."
            )
        view = {m: [c for c in columns if c not in undefined] for m, columns in view.items()}
        if not all(view.values()):
            raise InputError(notices[-1])
        wanted = (c for each in (view, *alongside) for c in columns_of(each) if c not in undefined)
        needed = list(dict.fromkeys(wanted))

        kept, left_out = {}, []
        for domain, corpus in self.corpora.items():
            reasons = self._features[domain].left_out(needed)
            kept[domain] = np.setdiff1d(np.arange(len(corpus.ids)), list(reasons))
            left_out += [LeftOut(domain, corpus.ids[clip], why) for clip, why in reasons.items()]
            causes = listing(
                (f"{why}: {n}" for why, n in Counter(reasons.values()).most_common()), 4
            )
            summary = f"{len(reasons)} of {counted(len(corpus.ids), 'clip')} left out ({causes})."
            if len(kept[domain]) < 2:
                detail = f" {summary}" if reasons else ""
                raise InputError(f"{corpus.files}: fewer than two clips have {name!r}.{detail}")
            if reasons:
                notices.append(f"{name}, {corpus.name}: {summary}")

        source, target = (self._features[d].matrix(kept[d], columns_of(view)) for d in kept)
        order = leaks.same_set(source, target)
        if order is not None:
            kept["target"], target = kept["target"][order], source
            notices.append(
                "Source and target are the same clips, so each fold in turn is the target."
            )
        else:
            self._refuse_overlap(source, target, kept)
        ours, theirs = (self._clips(domain, rows) for domain, rows in kept.items())
        if order is None:
            notices += self._shared_speakers(ours, theirs)
        return ViewData(
            view=view,
            X_source=source,
            X_target=target,
            source=ours,
            target=theirs,
            source_corpora=self.source.table_index[kept["source"]],
            target_corpora=self.target.table_index[kept["target"]],
            same_rows=order is not None,
            shared_speakers=False,
            left_out=left_out,
            notices=notices,
            index=kept,
        )

    def frames(
        self, data: ViewData, views: Sequence[str], extractor: BatchExtractor, side: str
    ) -> dict[str, Iterator[dict[str, np.ndarray]]]:
        """For each view, the frames of each row of the "source" or the "target"."""
        side = "source" if data.same_rows else side
        return self.corpora[side].frames(views, data.index[side].tolist(), extractor)

    def _clips(self, domain: str, rows: np.ndarray) -> Annotations:
        corpus = self.corpora[domain]
        return Annotations(
            name=corpus.name,
            ids=[corpus.ids[row] for row in rows],
            speakers=[corpus.speakers[row] for row in rows],
            labels=self.codes[domain][rows].tolist(),
            metadata={name: list(cells.iloc[rows]) for name, cells in corpus.metadata.items()},
        )

    def _positive(self) -> int | None:
        asked = self.config.positive
        if asked is None:
            return None
        if (name := find_name(asked, self.classes)) is None:
            raise self.config.error(["positive"], unknown("class", asked, self.classes))
        if len(self.classes) > 2:
            cause = f"`positive` is for two classes, and the source has {len(self.classes)}."
            raise self.config.error(["positive"], cause)
        return self.classes.index(name)

    def _check_features(self, views: Sequence[str]) -> None:
        config = self.config
        asked = [part for view in views for part in parts_of(view)]
        names = self.source.feature_names(config.extraction, asked)
        for pattern in config.features:
            if not matching(names, pattern):
                cause = f"{pattern!r} matches no numeric column of {self.source.files}."
                raise config.error(["features"], cause + nearest_hint(pattern, names))
        if not (chosen := narrow(names, config.features, config.ignore)):
            raise InputError(
                f"{self.source.files}: has no features to use. It needs numeric columns that "
                "`ignore:` leaves in, or recordings under `audio`, `video` or `openface`."
            )
        vouched = {name.lower() for name in config.features}
        for table in self.source.tables:
            leaks.check_columns(table, [name for name in chosen if name.lower() not in vouched])

    def _notices(self) -> list[str]:
        notices = [
            f"{corpus.name} names no speakers, so each clip counts as its own."
            for corpus in self.corpora.values()
            if not corpus.has_speakers
        ]
        ours, theirs = (c.feature_names(self.config.extraction) for c in self.corpora.values())
        known = {name.lower() for name in ours}
        usable = narrow(theirs, self.config.features, self.config.ignore)
        if spare := [name for name in usable if name.lower() not in known and not cue_of(name)]:
            notices.append(f"Not used, since only {self.target.name} has it: {listing(spare, 3)}.")
        if self.positive is None and len(self.classes) == 2:
            notices.append("No `positive:` class is named, so ROC curves show the mean of both.")
        if self.target.filtered_by_label:
            notices.append(f"{self.target.name} was filtered by its labels.")
        return notices

    def _shared_speakers(self, ours: Annotations, theirs: Annotations) -> list[str]:
        one_table = self.source.spec.table == self.target.spec.table and self.source.has_speakers
        both = sorted(set(ours.speakers) & set(theirs.speakers)) if one_table else []
        return [f"Source and target share these speakers: {listing(both, 5)}."] if both else []

    def _refuse_overlap(
        self, source: np.ndarray, target: np.ndarray, kept: dict[str, np.ndarray]
    ) -> None:
        ours, theirs = kept["source"], kept["target"]
        pairs = {(ours[a], theirs[b]) for a, b in leaks.shared_clips(source, target)}
        # Rows too coarse to know by content are still one clip where they are one row of one file.
        rows = {origin: clip for clip, origin in enumerate(self.source.origins)}
        pairs |= {(rows[o], clip) for clip, o in enumerate(self.target.origins) if o in rows}
        if pairs:
            same = (f"{self.source.ids[a]} = {self.target.ids[b]}" for a, b in sorted(pairs))
            raise InputError(
                f"{self.source.files} and {self.target.files} overlap in "
                f"{counted(len(pairs), 'clip')}: {listing(same, 3)}. A target clip must not be "
                "trained on. Remove them from one side, or give the same set as both to run folds."
            )
