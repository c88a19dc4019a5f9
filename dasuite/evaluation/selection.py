"""Selection rules: which of a study's recorded trials to pick."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dasuite.errors import InputError
from dasuite.steps.average import average
from dasuite.text import find_name, unknown

CIRCULAR = "circular/uar"

# A function of this type returns the target probabilities of the trial with a given index.
TargetProbabilities = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Rule:
    """A rule sees the trials' order by the one metric `ranks_by`, and their target probabilities.

    `choose` takes the trials' indices, best first, and returns those to average.
    """

    ranks_by: str
    choose: Callable[[list[int], TargetProbabilities], list[int]]

    def __call__(self, scores: Sequence[float], probabilities: TargetProbabilities) -> list[int]:
        """Return the indices of the chosen trials. A tie goes to the earlier, simpler one."""
        ranked = sorted(range(len(scores)), key=lambda index: -round(scores[index], 12))
        return self.choose(ranked, probabilities)


def _best(ranked: list[int], _: TargetProbabilities) -> list[int]:
    return ranked[:1]


def _top_quarter(ranked: list[int], _: TargetProbabilities) -> list[int]:
    return ranked[: math.ceil(len(ranked) / 4)]


def _consensus(ranked: list[int], probabilities: TargetProbabilities) -> list[int]:
    quarter = _top_quarter(ranked, probabilities)
    members = [probabilities(index) for index in quarter]
    agreed = average(members).argmax(axis=1)
    return [quarter[int((np.argmax(members, axis=2) == agreed).sum(axis=1).argmax())]]


RULES = {
    "source-cv": Rule("score", _best),
    "circular": Rule(CIRCULAR, _best),
    "consensus": Rule("score", _consensus),
    "ensemble": Rule("score", _top_quarter),
    "oracle": Rule("target/uar", _best),
}


def rule_named(name: str) -> str:
    """Return a rule's name in canonical spelling."""
    if (rule := find_name(name.replace("_", "-"), RULES)) is None:
        raise InputError(unknown("rule", name, RULES))
    return rule
