"""A source and a target made ready for a study: checked, extracted, and cut to usable clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasuite.config.document import Place
from dasuite.config.sweep import SweepConfig, parts_of
from dasuite.corpora import leaks
from dasuite.corpora.bandwidths import bandwidth_notices
from dasuite.corpora.categories import Categories, one_hot, one_hot_names, widths_of
from dasuite.corpora.columns import check_columns
from dasuite.corpora.corpus import Corpus
from dasuite.corpora.settings import common_extraction
from dasuite.corpora.speakers import is_anonymous, words_for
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
from dasuite.features.cues import cue_of, without_dead
from dasuite.features.views import view_notices
from dasuite.text import counted, find_name, listing, nearest_hint, unknown
from dasuite.words import Words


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
    categories : dict of str to list of str
        The source's values in each text column.
    X_source, X_target : ndarray of shape (n_clips, n_features)
        A category has a column for each value, and a blank is NaN.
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
    categories: Categories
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

    @property
    def widths(self) -> dict[str, int]:
        return widths_of(self.view, self.categories)

    @property
    def names(self) -> list[str]:
        """What each column of the arrays is called."""
        return one_hot_names(columns_of(self.view), self.categories)


class CorpusPair:
    """A source and a target, on their way from tables to arrays.

    Making a pair checks all that can be checked without opening a recording. Then call `view` for
    each view, `load` once, and `select` for each view's arrays.

    Parameters
    ----------
    config : SweepConfig
    source, target : Corpus
    views : sequence of str
        The views that the studies ask for.

    Attributes
    ----------
    classes : list of str
        The source's classes.
    positive : int or None
        The index of the class that ROC curves show.
    target_shares : ndarray of shape (n_classes,) or None
        The shares of the target's classes, where the sweep file states them. They add up to 1.
    codes : dict of str to ndarray of int
        For "source" and "target", each clip's index in `classes`, or -1.
    extraction : Extraction
        The settings behind the features of the views resolved so far, with their models pinned.
    """

    def __init__(
        self, config: SweepConfig, source: Corpus, target: Corpus, views: Sequence[str]
    ) -> None:
        self.config, self.source, self.target = config, source, target
        self.classes = source.classes()
        self.codes = {"source": source.codes(self.classes), "target": target.codes(self.classes)}
        self.words = words_for([*source.tables, *target.tables], self.classes)
        self.positive = self._positive()
        self.target_shares = self._target_shares()
        self.extraction = config.extraction
        self._check_features(views)
        leaks.check_speaker_columns(source, target, config.speakers)
        self._columns: dict[str, None] = {}
        self._categories: Categories = {}
        self._features: dict[str, Features] = {}
        if config.select == "oracle" and self.codes["target"].max() < 0:
            raise config.error(["select"], f"`oracle` needs labels, and {target.files} has none.")

    @property
    def corpora(self) -> dict[str, Corpus]:
        return {"source": self.source, "target": self.target}

    @property
    def columns(self) -> list[str]:
        """The features of the views resolved so far."""
        return list(self._columns)

    def view(self, name: str, place: Place) -> View:
        """Resolve a view, and note that its features are needed."""
        config = self.config
        names = self.source.feature_names(config.extraction, parts_of(name))
        names = without_dead(names, config.extraction)  # An older table may hold them.
        try:
            view = resolve(name, views_of(narrow(names, config.features, config.ignore)))
        except ValueError as error:
            raise config.error(place, f"in {self.source.name}, {error}") from error
        refuse_mixed_trackers(name, columns_of(view), [self.source, self.target], config, place)
        remedy = "Choose another view, or leave them out with `ignore:`."
        self._columns |= dict.fromkeys(columns_of(view))
        self._categories = self.source.categories(self.columns)
        corpora = [self.source, self.target]
        self.extraction = common_extraction(corpora, list(self._columns), config.extraction)
        self.target.require(columns_of(view), self.config.extraction, remedy)
        return view

    def load(self, extractor: BatchExtractor) -> None:
        """Read or extract the features of every view that was resolved."""
        for side, corpus in self.corpora.items():
            self._features[side] = corpus.features(self.columns, extractor, self._categories)

    def select(self, view: View, alongside: Sequence[View]) -> ViewData:
        """Give the arrays of one view, after the checks for shared people and copies.

        Parameters
        ----------
        view : View
        alongside : sequence of View
            Further views that a clip must have to be kept.

        Returns
        -------
        ViewData

        Raises
        ------
        InputError
            If too few clips are left, or the target holds the source's rows or people.
        """
        name, notices = "+".join(view), self._notices()
        notices += view_notices(columns_of(view))
        notices += bandwidth_notices([self.source, self.target], columns_of(view))
        undefined = set().union(*(features.undefined() for features in self._features.values()))
        if dropped := [column for column in columns_of(view) if column in undefined]:
            notices.append(
                f"{name}: {counted(len(dropped), 'feature')} left out, since tsfresh gives no "
                f"value for some clip: {listing(dropped, 2)}."
            )
        view = {m: [c for c in columns if c not in undefined] for m, columns in view.items()}
        if not all(view.values()):
            raise InputError(notices[-1])
        wanted = (columns for each in (view, *alongside) for columns in each.values())
        needed = [[c for c in columns if c not in undefined] for columns in wanted]

        fills = self.config.format > 1  # A config of format 1 must give the study that it gave.
        reasons = {side: self._features[side].left_out(needed, fills) for side in self.corpora}
        usable = [self._rows(side, view, reasons[side]) for side in self.corpora]
        source, target, same_rows = leaks.separate(*leaks.without_blanks(*usable))
        notices += self._check_people(source, target, same_rows, name)
        columns = columns_of(view)
        categories = {c: self._categories[c] for c in columns if c in self._categories}
        X_source = one_hot(usable[0].of(source), columns, categories)
        X_target = X_source if same_rows else one_hot(usable[1].of(target), columns, categories)

        left_out = []
        for side, before, after in zip(self.corpora, usable, (source, target), strict=True):
            corpus, copies = before.corpus, np.setdiff1d(before.index, after.index).tolist()
            lacking = reasons[side] | dict.fromkeys(copies, f"a copy of another {self.words.row}")
            left_out += [LeftOut(side, corpus.ids[clip], why) for clip, why in lacking.items()]
            if lacking:
                notices.append(
                    f"{name}, {corpus.name}: {_left_out_summary(corpus, lacking, self.words)}"
                )
            found = self._features[side].notices(after.index, columns)
            notices += (f"{name}, {corpus.name}: {notice}" for notice in found)
        return ViewData(
            view=view,
            categories=categories,
            X_source=X_source,
            X_target=X_target,
            source=self._annotations("source", source, same_rows),
            target=self._annotations("target", target, same_rows),
            source_corpora=self.source.table_index[source.index],
            target_corpora=self.target.table_index[target.index],
            same_rows=same_rows,
            shared_speakers="shared" in self.config.speakers and not same_rows,
            left_out=left_out,
            notices=list(dict.fromkeys(notices)),
            index={"source": source.index, "target": target.index},
        )

    def frames(
        self, data: ViewData, views: Sequence[str], extractor: BatchExtractor, side: str
    ) -> dict[str, Iterator[dict[str, np.ndarray]]]:
        """For each view, the frames of each row of the "source" or the "target"."""
        side = "source" if data.same_rows else side
        return self.corpora[side].frames(views, data.index[side].tolist(), extractor)

    def _rows(self, side: str, view: View, lacking: dict[int, str]) -> leaks.Rows:
        corpus = self.corpora[side]
        index = np.setdiff1d(np.arange(len(corpus.ids)), list(lacking))
        if len(index) < 2:
            detail = f" {_left_out_summary(corpus, lacking, self.words)}" if lacking else ""
            name = "+".join(view)
            raise InputError(
                f"{corpus.files}: fewer than two {self.words.rows} have {name!r}.{detail}"
            )
        X = self._features[side].matrix(index, columns_of(view))
        labels = self.codes[side][index] if side == "source" else np.zeros_like(index)
        return leaks.Rows(corpus, index, X, np.array(corpus.speakers, dtype=object)[index], labels)

    def _annotations(self, side: str, rows: leaks.Rows, same_rows: bool) -> Annotations:
        corpus, index = rows.corpus, rows.index
        return Annotations(
            name=corpus.name,
            ids=[corpus.ids[clip] for clip in index],
            speakers=rows.speakers.tolist(),
            labels=self.codes[side][index].tolist(),
            metadata={name: list(cells.iloc[index]) for name, cells in corpus.metadata.items()},
            speakers_known=same_rows or self._speakers_known(corpus),
        )

    def _speakers_known(self, corpus: Corpus) -> bool:
        return "independent" in self.config.speakers or not any(map(is_anonymous, corpus.tables))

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

    def _target_shares(self) -> np.ndarray | None:
        if not (stated := self.target.spec.shares):
            return None
        place = [*self.config.place_of(self.target.spec), "shares"]
        shares = {}
        for asked, share in stated.items():
            if (name := find_name(asked, self.classes)) is None:
                raise self.config.error([*place, asked], unknown("class", asked, self.classes))
            shares[name] = share
        if absent := [name for name in self.classes if name not in shares]:
            cause = f"no share is given for {listing(absent)}. Write 0 for a class that is absent."
            raise self.config.error(place, cause)
        return np.array([shares[name] for name in self.classes]) / sum(shares.values())

    def _check_features(self, views: Sequence[str]) -> None:
        config = self.config
        asked = [part for view in views for part in parts_of(view)]
        names = self.source.feature_names(config.extraction, asked)
        for pattern in config.features:
            if not matching(names, pattern):
                cause = f"{pattern!r} matches no numeric column of {self.source.files}, and is not "
                cause += "the full name of a text column."
                raise config.error(["features"], cause + nearest_hint(pattern, names))
        if not (chosen := narrow(names, config.features, config.ignore)):
            raise InputError(
                f"{self.source.files}: has no features to use. It needs numeric columns that "
                "`ignore:` leaves in, or recordings under `audio`, `video` or `openface`."
            )
        named_in_full = {name.lower() for name in config.features}
        for table in self.source.tables:
            check_columns(table, [name for name in chosen if name.lower() not in named_in_full])

    def _check_people(
        self, source: leaks.Rows, target: leaks.Rows, same_rows: bool, view: str
    ) -> list[str]:
        """Refuse a split that one person could be on both sides of, and return the notices."""
        if not same_rows:
            if "shared" not in self.config.speakers:
                leaks.refuse_same_people(source, target)
            return [*self._speaker_notices(source, view), *self._speaker_notices(target, view)]
        # The same rows have the speakers of whichever side names them.
        named = max(source, target, key=lambda rows: rows.corpus.has_speakers)
        if "independent" not in self.config.speakers:
            leaks.refuse_anonymous(named.corpus.tables)
        notice = (
            f"Source and target are the same {self.words.rows}, so each fold is the target once."
        )
        return [notice, *self._speaker_notices(named, view)]

    def _speaker_notices(self, rows: leaks.Rows, view: str) -> Iterator[str]:
        corpus = rows.corpus
        if not self._speakers_known(corpus):
            yield (
                f"{corpus.name} names no speakers, so its scores get no interval, p-value or "
                f"verdict. {leaks.SPEAKER_REMEDY}"
            )
        elif not corpus.has_speakers and "independent" not in self.config.speakers:
            yield (
                f"The {self.words.rows} of {corpus.name} count as independent. If several come "
                "from one person, name that column with `columns: {speaker: ...}`."
            )
        names = zip((corpus.speakers[clip] for clip in rows.index), rows.speakers, strict=True)
        if joined := dict.fromkeys(f"{given} = {used}" for given, used in names if given != used):
            cause = "the same person" if corpus.has_speakers else "copies"
            yield (
                f"{view}, {corpus.name}: by their features these are {cause}, and count as one "
                f"{self.words.group}: {listing(joined, 3)}."
            )

    def _notices(self) -> list[str]:
        notices = []
        config = self.config
        known = {name.lower() for name in self.source.feature_names(config.extraction)}
        usable = narrow(
            self.target.feature_names(config.extraction), config.features, config.ignore
        )
        if unused := [name for name in usable if name.lower() not in known and not cue_of(name)]:
            notices.append(f"Not used, since only {self.target.name} has it: {listing(unused, 3)}.")
        if self.positive is None and len(self.classes) == 2:
            notices.append("No `positive:` class is named, so ROC curves show the mean of both.")
        if self.target.filtered_by_label:
            notices.append(f"{self.target.name} was filtered by its labels.")
        return notices


def _left_out_summary(corpus: Corpus, reasons: dict[int, str], words: Words) -> str:
    causes = listing((f"{why}: {n}" for why, n in Counter(reasons.values()).most_common()), 4)
    return f"{len(reasons)} of {counted(len(corpus.ids), words.row)} left out ({causes})."
