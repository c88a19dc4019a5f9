"""A study's recorded trials, and what each rule picks among them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, Self

from dasuite import format_1
from dasuite.digests import fingerprint
from dasuite.errors import InputError
from dasuite.evaluation.assessment import assess
from dasuite.evaluation.predictions import FILES, GroundTruth, Predictions, read_probabilities
from dasuite.evaluation.selection import CIRCULAR, RULES
from dasuite.naming import unfinished, with_caveats
from dasuite.protocols import PROTOCOLS, Protocol
from dasuite.records import OPTIMISTIC, Assessment, Pick, Record, Study, Trial
from dasuite.results.edges import edge_notices
from dasuite.tracking.entries import PARENT, SUMMARY
from dasuite.tracking.store import DamagedRun, Run, Store

SUMMARY_FILES = (
    *FILES,
    "roc.png",
    "tsne.png",
    "tsne.csv",
    "landscape.png",
    "leaders.png",
    "best.yaml",
    "summary.json",
)


class Summary(Record):
    """A copy of a study's trials and pick, which loads a hundred times as fast as the runs."""

    trials: list[Trial]
    pick: Pick | None


def read_study(store: Store, run: Run) -> Study:
    if format_1.wrote(run):
        return format_1.read_study(store, run)
    return store.parse(run.info.run_id, "study.json", Study.model_validate_json)


@dataclass(frozen=True, eq=False)
class StudyResult:
    """`recorded` holds the study's trials. Narrowing a range hides some, and deletes none."""

    store: Store
    run: Run
    study: Study
    truth: GroundTruth
    recorded: list[Trial]
    _picks: dict[str, Pick] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, store: Store, run: Run, check_files: bool) -> Self:
        """With `check_files`, a trial that has lost a file counts as missing."""
        run_id, summary = run.info.run_id, None
        with suppress(DamagedRun):
            summary = store.parse(run_id, "summary.json", Summary.model_validate_json)
        # `mlflow gc` leaves no trace of a deleted trial, but for the files that it removes.
        if summary and check_files and run.info.status == "FINISHED":
            deleted = store.runs(run.info.experiment_id, PARENT, run_id, deleted=True)
            gone = {child.info.run_id for child in deleted}
            trials = [trial for trial in summary.trials if trial.run_id not in gone]
            for trial in trials:
                store.connection.expect_beside(run_id, trial.run_id)
        else:
            trials = store.trials(run)
        trials = [trial for trial in trials if not check_files or store.has_its_files(trial)]
        truth = store.parse(run_id, "clips.json", GroundTruth.model_validate_json)
        study = read_study(store, run)
        result = cls(store, run, study, format_1.with_words(store, run, study, truth), trials)
        if summary and summary.pick and result.is_summarised():
            result._picks[summary.pick.rule] = summary.pick
        return result

    @property
    def run_id(self) -> str:
        return self.run.info.run_id

    @cached_property
    def trials(self) -> list[Trial]:
        """Those in the present space, simplest model first, which is how ties are settled."""
        space = self.study.space
        recorded = (format_1.with_former_params(self.study, trial) for trial in self.recorded)
        in_space = (trial for trial in recorded if trial.params in space)
        return sorted(in_space, key=lambda trial: space.complexity(trial.params))

    @cached_property
    def scored(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.error is None]

    @property
    def unfinished(self) -> str:
        return unfinished(len(self.trials), self.study.n_trials)

    @property
    def caveats(self) -> list[str]:
        return [*self.study.caveats, *filter(None, [self.unfinished])]

    @property
    def title(self) -> str:
        return with_caveats(self.study.name, self.caveats)

    @cached_property
    def protocol(self) -> Protocol:
        study, truth = self.study, self.truth
        return PROTOCOLS[study.protocol](truth.source, truth.folds, study.seed, study.has_choice)

    @property
    def oracle(self) -> Trial | None:
        """The best trial by the target's labels."""
        return self.scored[self._choose("oracle")[0]] if self.can_pick("oracle") else None

    def leaders(self, pick: Pick) -> list[Trial]:
        """Three trials: the pick, and then the best by what its rule ranks by."""
        ranked = sorted(self.scored, key=lambda trial: -trial.metrics[RULES[pick.rule].ranks_by])
        return list({trial.run_id: trial for trial in (*pick.members, *ranked)}.values())[:3]

    def summary_digest(self) -> str:
        """Changes with anything that the study's summary rests on, and with damage to its files."""
        sizes = self.store.connection.sizes(self.run_id)
        return fingerprint(
            self.study.model_dump_json(),
            self.truth.digest,
            [trial.run_id for trial in self.trials],
            self.can_pick(self.study.rule),
            [sizes.get(name) for name in SUMMARY_FILES],
        )

    def is_summarised(self) -> bool:
        return self.run.data.tags.get(SUMMARY) == self.summary_digest()

    def lacks_circular_scores(self, rule: str) -> bool:
        is_needed = RULES[rule].ranks_by == CIRCULAR
        return is_needed and not all(CIRCULAR in trial.metrics for trial in self.scored)

    def can_pick(self, rule: str) -> bool:
        has_scores = all(RULES[rule].ranks_by in trial.metrics for trial in self.scored)
        return has_scores and len(self.scored) >= max(1, len(self.study.space.members))

    def pick(self, rule: str) -> Pick:
        if not self.can_pick(rule):
            is_unlabelled = rule == "oracle" and self.scored
            why = "its target has no labels" if is_unlabelled else "its trials have not finished"
            raise InputError(f"`{rule}` cannot pick in the study {self.title!r}: {why}.")
        if rule not in self._picks:
            members = [self.scored[index] for index in self._choose(rule)]
            predictions = self.predictions(rule)
            metrics = members[0].metrics if len(members) == 1 else {}
            metrics = {k: v for k, v in metrics.items() if not k.startswith("without_fold")}
            metrics |= predictions.metrics(self.truth)
            assessment = self._assess(rule, predictions, metrics)
            assessment.notices += () if self.unfinished else edge_notices(self.study, members)
            self._picks[rule] = Pick(
                rule=rule, members=members, metrics=metrics, assessment=assessment
            )
        return self._picks[rule]

    def predictions(self, rule: str) -> Predictions:
        """What the study reports under this rule."""
        picked = self._choose(rule)
        if self._is_fixed_ensemble(rule):
            return Predictions.mean(list(map(self._read, picked)))
        metrics = [trial.metrics for trial in self.scored]
        return self.protocol.report(RULES[rule], picked, metrics, self._read)

    def _is_fixed_ensemble(self, rule: str) -> bool:
        return rule == "ensemble" and bool(self.study.space.members)

    def _choose(self, rule: str) -> list[int]:
        if self._is_fixed_ensemble(rule):
            return list(range(len(self.scored)))
        if rule in self._picks:
            return list(map(self.scored.index, self._picks[rule].members))
        scores = [trial.metrics[RULES[rule].ranks_by] for trial in self.scored]
        return RULES[rule](
            scores, lambda index: self._read_file(index, "predictions.csv")["target"]
        )

    def _assess(self, rule: str, predictions: Predictions, metrics: dict[str, float]) -> Assessment:
        is_nested = self.protocol.scores_on_target
        found = assess(self.truth, predictions, metrics, self.study.seed, is_nested)
        if self.unfinished or OPTIMISTIC in self.caveats:
            return Assessment(shares=found.shares, commonest=found.commonest, adapts=found.adapts)
        if rule == "oracle" and not is_nested:
            peeked = "The oracle read the target's labels, so its intervals and p-values overstate."
            found.notices.insert(0, peeked)
        return found

    def _read(self, index: int) -> Predictions:
        return Predictions(**{k: v for f in FILES for k, v in self._read_file(index, f).items()})

    @cached_property
    def _read_file(self) -> Callable[..., Any]:
        read = partial(self.store.parse, parser=read_probabilities)
        return cache(lambda index, file: read(self.scored[index].run_id, file))
