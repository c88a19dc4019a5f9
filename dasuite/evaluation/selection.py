"""Selection rules. Each takes a study's trials, simplest model first, and returns its choice."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dasuite.errors import InputError
from dasuite.text import find_name, unknown

CIRCULAR = "circular/uar"


@dataclass(frozen=True)
class Candidate:
    """A trial as a rule sees it: the one metric that the rule ranks by, and its target answers."""

    place: int
    merit: float
    target_probabilities: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Rule:
    ranks_by: str
    choose: Callable[[list[Candidate]], list[Candidate]]

    def __call__(
        self, metrics: Sequence[Mapping[str, float]], target: Callable[[int], np.ndarray]
    ) -> list[int]:
        """The places of the chosen trials. No metric but `ranks_by` reaches the rule."""
        candidates = [
            Candidate(place, round(own[self.ranks_by], 12), lambda place=place: target(place))  # type: ignore[misc]
            for place, own in enumerate(metrics)
        ]
        ranked = sorted(candidates, key=lambda candidate: -candidate.merit)
        return [candidate.place for candidate in self.choose(ranked)]


def _best(ranked: list[Candidate]) -> list[Candidate]:
    return ranked[:1]


def _top_quarter(ranked: list[Candidate]) -> list[Candidate]:
    return ranked[: math.ceil(len(ranked) / 4)]


def _consensus(ranked: list[Candidate]) -> list[Candidate]:
    quarter = _top_quarter(ranked)
    answers = np.array([candidate.target_probabilities() for candidate in quarter])
    agreed = answers.mean(axis=0).round(12).argmax(axis=1)
    return [quarter[int((answers.argmax(axis=2) == agreed).sum(axis=1).argmax())]]


RULES = {
    "source-cv": Rule("score", _best),
    "circular": Rule(CIRCULAR, _best),
    "consensus": Rule("score", _consensus),
    "ensemble": Rule("score", _top_quarter),
    "oracle": Rule("target/uar", _best),
}


def rule_named(name: str) -> str:
    """A rule's canonical spelling."""
    if (rule := find_name(name.replace("_", "-"), RULES)) is None:
        raise InputError(unknown("rule", name, RULES))
    return rule
