"""A table of recordings as a table of features, as frames, or as a contact sheet."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from dasuite.config.extraction import Extraction
from dasuite.config.sweep import SweepConfig, parts_of
from dasuite.corpora import bandwidths
from dasuite.corpora.headers import META
from dasuite.corpora.table import SETTINGS_COLUMN, CorpusTable
from dasuite.corpora.views import columns_of, resolve, views_of
from dasuite.errors import InputError, has_extra
from dasuite.features.attributes import check_calculators
from dasuite.features.bandwidth import FULL_KHZ
from dasuite.features.batch import BatchExtractor
from dasuite.features.views import (
    FILE_COLUMNS,
    extractor_of,
    extractors_behind,
    part_of,
    view_notices,
)
from dasuite.text import counted, listing
from dasuite.workers import WorkerDied


def extraction_settings(given: str | Path | Mapping[str, Any] | None) -> Extraction:
    from_file = SweepConfig.load(given).extraction if isinstance(given, str | Path) else None
    try:
        settings = from_file or Extraction.model_validate(given or {})
        if settings.calculators:  # The check imports tsfresh, which takes seconds.
            check_calculators(settings.calculators)
    except ValueError as error:
        raise InputError(f"{given if from_file else 'extraction settings'}: {error}") from error
    return settings


def feature_table(
    corpus: CorpusTable, views: Sequence[str], extractor: BatchExtractor
) -> pd.DataFrame:
    """Every clip keeps its row. Features that it lacks are blank."""
    names, say = _names(corpus, views, extractor), extractor.reporter.say
    values, lacking = corpus.features(names, extractor)
    for notice in view_notices(names):
        say(notice)
    parts = set(map(part_of, names))
    by_reason: dict[str, list[str]] = {}
    for clip, reasons in zip(corpus.ids, lacking, strict=True):
        for reason in dict.fromkeys(why for part, why in reasons.items() if part in parts):
            by_reason.setdefault(reason, []).append(clip)
    for reason, clips in by_reason.items():
        say(f"{counted(len(clips), 'clip')}, {reason}: {listing(clips, 5)}.")
    if values.isna().all(axis=None):
        raise InputError(f"{corpus.path}: no clip gives any feature ({listing(by_reason, 3)}).")
    kept = [name for name in ("label", "speaker", "transcript") if name in corpus.table.cells]
    about = {"id": corpus.ids} | {name: corpus.column(name) for name in kept}
    about |= {META + name: cells for name, cells in corpus.metadata.items()}
    table = pd.DataFrame(about).reset_index(drop=True)
    if bandwidths.reads_sound(names) and (khz := corpus.recordings.bandwidth) < FULL_KHZ:
        say(f"The sound has a bandwidth of only {khz:.2g} kHz, which shapes many of its features.")
        table[META + bandwidths.COLUMN] = khz
    settings = extractor.settings
    for each in extractors_behind(names):
        settings = each.pinned(settings)
    if (changed := settings.summary()) != "{}":
        table[SETTINGS_COLUMN] = changed
    return pd.concat([table, values], axis=1)


def _names(corpus: CorpusTable, views: Sequence[str], extractor: BatchExtractor) -> list[str]:
    asked = [part for view in views for part in parts_of(view)]
    names = corpus.recordings.feature_names(extractor.settings, asked)
    if not (names or asked):
        columns = "`, `".join(FILE_COLUMNS)
        raise InputError(f"{corpus.path}: has no recordings under any of `{columns}`.")
    if not asked:
        extras = {name: extractor_of(name).extra for name in names}
        absent = {extra for extra in set(extras.values()) if extra and not has_extra(extra)}
        for extra in absent:
            extractor.reporter.say(f"The views that need the `{extra}` extra are left out.")
        return [name for name in names if extras[name] not in absent]
    try:
        wanted = {name for part in asked for name in columns_of(resolve(part, views_of(names)))}
    except ValueError as error:
        raise InputError(f"{corpus.path}: {error}") from error
    return [name for name in names if name in wanted]


def clip_frames(
    corpus: CorpusTable, view: str, extractor: BatchExtractor
) -> dict[str, dict[str, np.ndarray]]:
    recordings = corpus.recordings.behind(view, extractor.settings)
    found = {}
    for clip, (frames, reason) in zip(corpus.ids, extractor.sequences(recordings), strict=True):
        if frames:
            found[clip] = frames
        else:
            extractor.reporter.say(f"{clip} is left out: {reason}.")
    return found


def sheet_names(corpus: CorpusTable, stem: str) -> list[str]:
    from dasuite.features.face.preview import CLIPS_A_SHEET

    return [f"{stem}-faces-{n + 1}.png" for n in range(-(-len(corpus.ids) // CLIPS_A_SHEET))]


def contact_sheets(corpus: CorpusTable, extractor: BatchExtractor) -> Iterator[Image]:
    from dasuite.features.face import preview

    recordings = corpus.recordings.behind("face", extractor.settings)
    clips = zip(corpus.ids, recordings, extractor.sequences(recordings), strict=True)
    jobs = []
    for clip, recording, (frames, reason) in clips:
        seconds = len(frames.get("time", ())) / extractor.settings.face_rate
        caption = f"{clip}: {reason or f'{seconds:.1f} s tracked'}"
        needed = {name: frames[name] for name in ("time", "landmarks") if name in frames}
        jobs.append((caption, recording, needed))
    for index, job in enumerate(jobs):
        extractor.workers.submit(index, preview.strip, *job)
    strips = dict(extractor.workers.results())
    for first in range(0, len(strips), preview.CLIPS_A_SHEET):
        sheet = (strips[index] for index in range(len(strips))[first:][: preview.CLIPS_A_SHEET])
        yield preview.sheet([strip for strip in sheet if not isinstance(strip, WorkerDied)])
