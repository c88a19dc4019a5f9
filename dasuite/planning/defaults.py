"""The studies of a sweep file that names none."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator

from dasuite.config.sweep import StudySpec, SweepConfig
from dasuite.console import Reporter
from dasuite.corpora.corpus import Corpus, spellings_in
from dasuite.corpora.views import narrow, views_of
from dasuite.errors import InputError, has_extra
from dasuite.features.views import EXTRACTORS, extractors_behind

DEFAULT_RULE = "ensemble"
_FEWEST_ROWS_A_SPEAKER = 8  # The mean of fewer rows says more of their classes than of the person.
_MOST_MODALITIES = 3  # More prefixes than this are a way to name columns, and no modalities.


def with_default_studies(
    config: SweepConfig, source: Corpus, target: Corpus, reporter: Reporter
) -> SweepConfig:
    """The config with a small portfolio of studies on each view that this pair has."""
    views = _default_views(config, source, target, reporter)
    logistic = {"classifier": "logistic", "C": [0.01, 1.0]}
    studies = [StudySpec(method=["self-training"])]
    if min(map(_rows_a_speaker, (source, target))) >= _FEWEST_ROWS_A_SPEAKER:
        by_speaker = {"scale": "per-speaker", "alpha": [1.0, 3.0]}
        studies.append(
            StudySpec(name="self-training per-speaker", method=["self-training"], params=by_speaker)
        )
    studies += [
        StudySpec(method=["sa"], params={"dim": {"low": 1, "high": 10, "step": 4}, "k": [1, 5]}),
        StudySpec(name="scaled", method=["knn"], params=logistic | {"scale": "per-domain"}),
        StudySpec(name="baseline", method=["knn"], params=logistic | {"scale": "source"}),
    ]
    by_view = [spec.model_copy(update={"view": [view]}) for view in views for spec in studies]
    return config.model_copy(update={"studies": by_view})


def _default_views(
    config: SweepConfig, source: Corpus, target: Corpus, reporter: Reporter
) -> list[str]:
    """Each modality, all of them joined, and each pretrained model's embeddings by themselves."""
    embeddings = [name for name, extractor in EXTRACTORS.items() if extractor.swept_by_default]
    names = narrow(source.feature_names(config.extraction), config.features, config.ignore)
    prefixes = dict.fromkeys(name.lower().partition(".")[0] for name in names)
    modalities = [prefix for prefix in prefixes if prefix not in embeddings]
    is_prefixed = all(re.match(r"\w+\.", name) for name in names)
    is_divided = is_prefixed and len(modalities) <= _MOST_MODALITIES
    views, obstacles = [], []
    for view in [*(modalities if is_divided else []), *embeddings]:
        if view in prefixes or all(_has_input(corpus, view) for corpus in (source, target)):
            obstacle = next(_obstacles(config, view, source, target), None)
            views += [view] * (obstacle is None)
            obstacles += [f"The view {view!r} is left out: {obstacle}"] if obstacle else []
    for obstacle in obstacles:
        reporter.say(obstacle)
    joined = [view for view in views if view in modalities]
    if not (is_divided and views):
        return ["all", *views]  # If a column is missing, the usual check of this view names it.
    return views + ["+".join(joined)] * (len(joined) > 1)


def _has_input(corpus: Corpus, view: str) -> bool:
    return any(view in table.recordings.extractors for table in corpus.tables)


def _obstacles(config: SweepConfig, view: str, source: Corpus, target: Corpus) -> Iterator[str]:
    """Why this view cannot be swept. The reason is empty if the sweep file leaves it out."""
    try:
        names = source.feature_names(config.extraction, [view])
        present = target.feature_names(config.extraction, [view])
    except InputError as error:  # A pretrained model needs its extra, and a first download.
        yield str(error)
        return
    columns = views_of(narrow(names, config.features, config.ignore)).get(view, [])
    if not columns:
        yield ""
    if len(spellings_in(present, columns)) < len(columns):
        yield f"{target.name} lacks some of its features."
    for table in (*source.tables, *target.tables):
        to_extract = set(columns) - set(spellings_in(table.ready_features, columns))
        for extra in filter(None, (each.extra for each in extractors_behind(to_extract))):
            if not has_extra(extra):
                yield f"it needs the `{extra}` extra."


def _rows_a_speaker(corpus: Corpus) -> float:
    """How many rows the speaker of a typical row has."""
    counts = Counter(corpus.speakers)
    return statistics.median(counts[speaker] for speaker in corpus.speakers)
