"""An exported model's predictions for a corpus table."""

from pathlib import Path

import numpy as np
import pandas as pd

from dasuite.config.sweep import CorpusSpec
from dasuite.console import Reporter
from dasuite.corpora.corpus import Corpus, common_extraction
from dasuite.errors import InputError
from dasuite.exporting.model import Model
from dasuite.features.cues import tracker_of
from dasuite.features.extractor import Extractor
from dasuite.features.kinds import KINDS
from dasuite.text import counted, listing
from dasuite.workers import Workers

_FAR = 0.5  # in the target's standard deviations


def predict_table(model: Model, path: Path, workers: Workers, reporter: Reporter) -> pd.DataFrame:
    """A row for every clip. One that lacks the model's features has blanks, and is named."""
    corpus, settings = Corpus.open(CorpusSpec(table=[path])), model.card.extraction
    # A table with both videos and OpenFace files is read with the model's own tracker.
    tracker = tracker_of(model.columns)
    column = KINDS[tracker].columns[0] if tracker else None
    can_follow = column in corpus.tables[0].recordings.filled
    settings = settings.model_copy(update={"tracker": tracker if can_follow else "auto"})
    if other := corpus.other_tracker(model.columns, settings):
        raise InputError(
            f"{path}: gives {other[1]}'s face cues, and the model was fitted on {tracker}'s, which "
            f"measure different things. Give the table files under `{column}`."
        )
    if (used := common_extraction([corpus], settings)).summary() != settings.summary():
        raise InputError(
            f"{path}: was extracted with the settings {used.summary()}, and the model's features "
            f"with {settings.summary()}. Give the recordings instead, or extract them alike."
        )
    remedy = f"The model was fitted on the view {'+'.join(model.card.view)!r}."
    corpus.require(model.columns, settings, remedy)
    for view in model.views:
        corpus.recordings(view, settings)
    features = corpus.features(model.columns, extractor := Extractor(settings, workers, reporter))
    left_out = features.left_out(model.columns)
    reasons = "; ".join(
        f"{why}: {listing((corpus.ids[c] for c in left_out if left_out[c] == why), 5)}"
        for why in list(dict.fromkeys(left_out.values()))[:10]
    )
    if len(left_out) == len(corpus.ids):
        raise InputError(f"{path}: no clip has the model's features ({reasons}).")
    if left_out:
        reporter.say(f"No prediction for {counted(len(left_out), 'clip')} ({reasons}).")
    usable = features.values.drop(index=list(left_out))
    if model.distance_from_target(np.asarray(usable)) > _FAR:
        reporter.say(
            f"These clips lie far from {model.card.target}, the target that the model was adapted "
            "to, so its answers may mean little. Sweep with this table as the target instead."
        )
    frames = corpus.frames(model.views, list(usable.index), extractor)
    return pd.DataFrame({"id": corpus.ids}).join(model.answers(usable, frames))
