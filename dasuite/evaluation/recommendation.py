"""Choosing among the studies of one pair of corpora, without the target's labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from dasuite.evaluation.predictions import Predictions

_COVERAGE = 0.9  # A model must answer this share of the rows that the widest one answers.
# Across a shift, the source's score only shows that a model has failed: by losing this share of
# the best one's lead over chance.
_FAILURE = 1 / 3
# Centring by speaker is trusted while speakers explain less than this share of the class scores,
# and while its answers agree this far beyond chance with those that do without it.
_SPEAKER_SHARE, _AGREEMENT = 0.3, 0.4


@dataclass(frozen=True, eq=False)
class Candidate:
    """What the choice may know of one study's pick.

    Attributes
    ----------
    score : float
        Its UAR on the source, from `n_source` rows.
    ids, speakers : ndarray of shape (n_target,)
        The target rows that it answers.
    is_shifted : bool
        Whether the corpora differ in more than their class shares.
    shares_differ : bool
        Whether they may differ in those.
    read : callable
        Gives its predictions, which are read only if the choice needs them.
    """

    score: float
    n_source: int
    n_classes: int
    ids: np.ndarray
    speakers: np.ndarray
    is_shifted: bool
    shares_differ: bool
    self_trains: bool
    centres_speakers: bool
    read: Callable[[], Predictions]

    @cached_property
    def predictions(self) -> Predictions:
        return self.read()


def recommend(candidates: Sequence[Candidate], by_score_alone: bool = False) -> Candidate:
    """Return the one to use. A tie goes to the earlier one."""
    widest = max(len(candidate.ids) for candidate in candidates)
    kept = [c for c in candidates if len(c.ids) >= _COVERAGE * widest]
    kept = [c for c in kept if not (c.centres_speakers and _would_lose_labels(c))] or kept
    best = _best(kept)
    if by_score_alone:
        return best
    is_shifted = any(c.is_shifted for c in kept)
    # Without any shift the source's score is a forecast, good to about one standard error.
    margin = 0.5 / np.sqrt(best.n_source)
    if is_shifted or any(c.shares_differ for c in kept):
        margin = max(2 * margin, _FAILURE * (best.score - 1 / best.n_classes))
    sound = [c for c in kept if c.score >= best.score - margin]
    if not is_shifted:
        return _best([c for c in sound if not c.predictions.adapts] or sound)
    plain = [c for c in sound if not c.centres_speakers] or sound
    self_trained = [c for c in plain if c.self_trains]
    chosen = _best(self_trained) if self_trained else _most_agreed(plain, voters=kept)
    by_speaker = [c for c in sound if c.centres_speakers and c.self_trains >= chosen.self_trains]
    if by_speaker and _agreement(rival := _best(by_speaker), chosen) >= _AGREEMENT:
        return rival
    return chosen


def speaker_share(probabilities: np.ndarray, speakers: np.ndarray) -> float:
    """The share of the class scores' variance that lies between speakers, beyond chance (ε²)."""
    scores = np.log(probabilities.clip(1e-6))
    scores -= scores.mean(axis=1, keepdims=True)
    scores -= scores.mean(axis=0)
    n_rows, n_speakers, total = len(scores), len(set(speakers)), np.sum(scores**2)
    if n_speakers == n_rows or not total:
        return 0.0
    within = np.sum((scores - pd.DataFrame(scores).groupby(speakers).transform("mean").values) ** 2)
    return float(1 - within / (n_rows - n_speakers) / (total / (n_rows - 1)))


def _would_lose_labels(candidate: Candidate) -> bool:
    """Where speakers mostly have one class each, their offsets hold the label."""
    return speaker_share(candidate.predictions.scaled, candidate.speakers) >= _SPEAKER_SHARE


def _best(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: round(candidate.score, 12))


def _most_agreed(candidates: Sequence[Candidate], voters: Sequence[Candidate]) -> Candidate:
    """The one that agrees most with the `voters`. Each has one vote a row, however sure it is."""
    answers = np.argmax(_on_common_rows(voters), axis=2)
    votes = {c: np.sum(answers == answers[voters.index(c)]) for c in candidates}
    return _best([c for c in candidates if votes[c] == max(votes.values())])


def _agreement(first: Candidate, second: Candidate) -> float:
    """How often their answers are the same, from 0 at chance to 1."""
    same = np.mean(np.equal(*np.argmax(_on_common_rows([first, second]), axis=2)))
    return float((same * first.n_classes - 1) / (first.n_classes - 1))


def _on_common_rows(candidates: Sequence[Candidate]) -> list[np.ndarray]:
    common = reduce(pd.Index.intersection, (pd.Index(c.ids) for c in candidates))
    return [c.predictions.target[pd.Index(c.ids).get_indexer(common)] for c in candidates]
