"""A stored study, read back: its trials, their predictions, and what each rule picks."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from dasuite.config.sweep import SweepConfig
from dasuite.errors import InputError
from dasuite.evaluation.assessment import assess
from dasuite.evaluation.predictions import FILES, GroundTruth, Predictions, read_probabilities
from dasuite.evaluation.selection import RULES
from dasuite.records import Pick, Study, Trial
from dasuite.space import Space
from dasuite.tracking.store import Store


class Ledger:
    """Each part is read from the store when first needed; a running sweep sets those it has."""

    def __init__(self, store: Store, study: Study) -> None:
        self.store, self.study = store, study

    @cached_property
    def config(self) -> SweepConfig:
        return SweepConfig.load(self.study.config)

    @cached_property
    def space(self) -> Space:
        from dasuite.search.outline import build_space, outlines

        outline = next(outlines(self.config, stored=True))
        return build_space(self.config, outline, outline.recipe(self.study.modalities))

    @cached_property
    def truth(self) -> GroundTruth:
        return GroundTruth.model_validate_json(self.store.read(self.study.run_id, "clips.json"))

    @cached_property
    def trials(self) -> list[Trial]:
        """Those in the present space. Narrowing a range hides trials, and deletes none."""
        if self.study.finished:
            return self.store.summarised_trials(self.study)
        return [trial for trial in self.store.trials(self.study) if trial.point in self.space]

    @property
    def ordered(self) -> list[Trial]:
        """Simplest model first, which is how ties are settled. A summary is stored so."""
        if self.study.finished:
            return self.trials
        return sorted(self.trials, key=lambda trial: self.space.complexity(trial.point))

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.ordered if trial.error is None]

    def can_pick(self, rule: str) -> bool:
        if rule in self.study.picks:
            return True
        trials = self.finished
        if len(trials) < len(self.config.studies[0].members):
            return False
        return bool(trials) and all(RULES[rule].ranks_by in trial.metrics for trial in trials)

    def pick(self, rule: str) -> Pick:
        if rule not in self.study.picks:
            self.study.picks[rule] = self._pick(rule)
        return self.study.picks[rule]

    def tally(self) -> None:
        """Count the trials and find the oracle's, unless the stored summary has done so."""
        study = self.study
        if not study.finished:
            self.trials = self.ordered
            study.finished = len(self.finished)
            study.failed = len(self.trials) - study.finished
            study.oracle = self._chosen("oracle")[0] if self.can_pick("oracle") else None

    def predictions(self, members: list[Trial]) -> Predictions:
        each = [
            Predictions(**{k: v for file in FILES for k, v in self._read(trial, file).items()})
            for trial in members
        ]
        return each[0] if len(each) == 1 else Predictions.mean(each)

    def _pick(self, rule: str) -> Pick:
        if not self.can_pick(rule):
            unlabelled = rule == "oracle" and self.finished
            why = "its target has no labels" if unlabelled else "its trials have not finished"
            raise InputError(f"`{rule}` cannot pick in the study {self.study.name!r}: {why}.")
        members = self._chosen(rule)
        predictions = self.predictions(members)
        metrics = members[0].metrics if len(members) == 1 else predictions.metrics(self.truth)
        assessment = assess(self.truth, predictions, metrics, self.study.seed)
        if rule == "oracle":
            peeked = "The oracle read the target's labels, so its intervals and p-values overstate."
            assessment.notices.insert(0, peeked)
        return Pick(rule=rule, members=members, metrics=metrics, assessment=assessment)

    def _chosen(self, rule: str) -> list[Trial]:
        trials = self.finished
        if self.config.studies[0].members and rule == "ensemble":
            return trials
        places = RULES[rule](
            [trial.metrics for trial in trials],
            lambda place: self._read(trials[place], "predictions.csv")["target"],
        )
        return [trials[place] for place in places]

    def _read(self, trial: Trial, file: str) -> Mapping[str, np.ndarray]:
        return read_probabilities(self.store.read(trial.run_id, file))
