"""Keeping the cues of different face trackers apart, since they measure different things."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dasuite.config.document import Place
from dasuite.config.extraction import Extraction
from dasuite.config.sweep import SweepConfig
from dasuite.corpora.corpus import Corpus
from dasuite.errors import InputError
from dasuite.features.extractor import Extractor
from dasuite.features.views import cue_extractors


def refuse_mixed_trackers(
    view: str, features: Sequence[str], corpora: Sequence[Corpus], config: SweepConfig, place: Place
) -> None:
    """Refuse a table whose face cues come from another tracker than the view's `features`."""
    wanted = _tracker(features)
    if wanted and (other := _other_tracker(wanted, corpora, config.extraction)):
        raise config.error(
            place,
            f"{view!r} would mix face trackers: {corpora[0].tables[0].path} gives "
            f"{wanted.tracker}'s cues and {other[0]} gives {other[1]}'s, "
            "which measure different things. Give both corpora `openface` files, or track "
            "both from `video` with `extraction: {tracker: mediapipe}`.",
        )


def with_tracker_of(features: Sequence[str], corpus: Corpus, settings: Extraction) -> Extraction:
    """The settings under which `corpus` is read by the tracker that gave a model's `features`."""
    wanted = _tracker(features)
    if wanted and wanted.columns[0] in corpus.tables[0].recordings.filled:
        return settings.model_copy(update={"tracker": wanted.tracker})
    settings = settings.model_copy(update={"tracker": "auto"})
    if wanted and (other := _other_tracker(wanted, [corpus], settings)):
        raise InputError(
            f"{other[0]}: gives {other[1]}'s face cues, and the model was fitted on "
            f"{wanted.tracker}'s, which measure different things. Give the table files under "
            f"`{wanted.columns[0]}`."
        )
    return settings


def _tracker(features: Iterable[str]) -> Extractor | None:
    return next((extractor for extractor in cue_extractors(features) if extractor.tracker), None)


def _other_tracker(
    wanted: Extractor, corpora: Sequence[Corpus], settings: Extraction
) -> tuple[Path, str] | None:
    for table in (table for corpus in corpora for table in corpus.tables):
        if (found := _tracker(table.feature_names(settings))) and found is not wanted:
            return table.path, found.tracker
    return None
