"""Running a sweep. The driver alone asks Optuna and writes to MLflow; workers only compute."""

import itertools
import json
import platform
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from cachetools import LRUCache

from dasuite.config.sweep import SweepConfig
from dasuite.console import Reporter
from dasuite.corpora.pair import LeftOut
from dasuite.evaluation.selection import CIRCULAR
from dasuite.records import Outcome, Trial
from dasuite.search.best import exported_yaml
from dasuite.search.ledger import Ledger
from dasuite.search.plan import Plan
from dasuite.search.problem import Problem
from dasuite.search.sampler import next_trials
from dasuite.tables.write import csv_text, frame_text
from dasuite.text import counted
from dasuite.tracking.store import Store
from dasuite.workers import Remote, WorkerDied, Workers

Files = dict[str, bytes]
JOBS = "dasuite.search.jobs"
TSNE_FILES = ("tsne.png", "tsne.csv")
_PACKAGES = "dasuite mlflow optuna numpy scipy scikit-learn tensorflow tsfresh opensmile av"


def run_sweep(
    config: SweepConfig, plans: Sequence[Plan], store: Store, workers: Workers, reporter: Reporter
) -> None:
    with store.launch(config.name, [plan.study for plan in plans]) as summarised:
        runs = [_StudyRun(plan, store, workers, config) for plan in plans]
        missing = sum(run.missing for run in runs)
        kept = sum(len(run.ledger.trials) for run in runs)
        before = f"; {kept:,} already recorded" if kept else ""
        reporter.say(
            f"{counted(missing, 'trial')} to run on {counted(workers.count, 'worker')}{before}."
        )
        with reporter.progress("Trials", missing) as advance:
            for run in runs:
                if run.missing or run.plan.study.run_id not in summarised:
                    run.start(advance)
            for receive, answer in workers.results():
                receive(answer)
        for run in runs:
            for error, trials in itertools.groupby(sorted(run.errors)):
                failed = counted(len(list(trials)), "trial")
                reporter.say(f"{run.plan.study.name}: {failed} failed. {error}")


def circular_jobs(ledger: Ledger, problem: Problem) -> Iterator[tuple[Any, ...]]:
    """A receiver, a function and its arguments for each group of trials with no circular score."""

    def receive(trials: list[Trial], scores: list[float] | WorkerDied) -> None:
        if isinstance(scores, WorkerDied):
            raise scores
        for trial, score in zip(trials, scores, strict=True):
            trial.metrics[CIRCULAR] = score
            ledger.store.log_metrics(trial.run_id, {CIRCULAR: score})

    unscored = [trial for trial in ledger.finished if CIRCULAR not in trial.metrics]
    for trials in _grouped(unscored, ledger, problem):
        yield partial(receive, trials), Remote(JOBS, "circular_scores"), problem, trials


def _grouped(trials: Sequence[Trial], ledger: Ledger, problem: Problem) -> list[list[Trial]]:
    """Jobs of trials that share their alignment and t-SNE, so that one worker makes those once."""
    groups: dict[object, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(ledger.space.feature_settings(trial.point), []).append(trial)
    # A job's answers wait in memory until it ends, so large corpora get short jobs.
    clips = len(ledger.truth.source.ids) + len(ledger.truth.target.ids)
    size = max(1, min(problem.recipe.estimator.trials_a_job, 1_200_000 // clips))
    return [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]


class _StudyRun:
    """One study's progress: batches of trials, then circular scores if needed, then a summary."""

    def __init__(self, plan: Plan, store: Store, workers: Workers, config: SweepConfig) -> None:
        self.plan, self.store, self.workers, self.config = plan, store, workers, config
        self.ledger = Ledger(store, plan.study)
        self.ledger.space, self.ledger.truth = plan.space, plan.truth
        self.missing = max(0, plan.trials - len(self.ledger.trials))
        self.errors: list[str] = []
        self._jobs = 0
        self._unlogged: deque[Outcome] = deque()
        self._embeddings: LRUCache[object, Files] = LRUCache(200)

    def start(self, advance: Callable[[int], None]) -> None:
        self._advance, self._truth = advance, self.workers.share(self.plan.truth)
        self.store.begin_study(self.plan.study, self._provenance())
        self._next_step(first=False)

    def _next_step(self, first: bool = True) -> None:
        plan = self.plan
        trials = next_trials(plan.space, plan.budget, plan.study.seed, self.ledger.trials)
        # Those that need a t-SNE are the long ones, and a batch waits for its last job.
        groups = sorted(
            _grouped(trials, self.ledger, plan.problem), key=lambda g: bool(self._drawn(g))
        )
        for group in groups:
            self._submit(self._trial_job(group), first)
        self._log()  # only now, while the workers are busy again
        if not groups and plan.study.rule == "circular":
            for job in circular_jobs(self.ledger, plan.problem):
                self._submit(job, first)
        if not self._jobs:
            self._summarise()

    def _drawn(self, trials: list[Trial]) -> Files:
        """A search comes back to the same features, but seldom on the worker that embedded them."""
        return self._embeddings.get(self.plan.space.feature_settings(trials[0].point), {})

    def _trial_job(self, trials: list[Trial]) -> tuple[Any, ...]:
        plan, run = self.plan, Remote(JOBS, "run_trials")
        about, drawn = (plan.study, plan.problem, self._truth), self._drawn(trials)
        return partial(self._record, trials, drawn), run, *about, trials, not drawn

    def _submit(self, job: tuple[Any, ...], first: bool) -> None:
        def receive(answer: Any) -> None:
            job[0](answer)
            self._jobs -= 1
            if self._jobs:
                self._log()
            else:
                self._next_step()

        self._jobs += 1
        self.workers.submit(receive, *job[1:], first=first)

    def _record(
        self, trials: list[Trial], drawn: Files, outcomes: list[Outcome] | WorkerDied
    ) -> None:
        if isinstance(outcomes, WorkerDied):
            if len(trials) > 1:  # find the one to blame
                for trial in trials:
                    self._submit(self._trial_job([trial]), first=True)
                return
            lost = trials[0].model_copy(update={"error": f"WorkerDied: {outcomes}."})
            outcomes = [Outcome(lost, {}, retry=True)]
        for outcome in outcomes:
            if not outcome.trial.error:
                outcome.files.update(drawn)
                settings = self.plan.space.feature_settings(outcome.trial.point)
                self._embeddings[settings] = {name: outcome.files[name] for name in TSNE_FILES}
            self.ledger.trials.append(outcome.trial)
            self._unlogged.append(outcome)

    def _log(self) -> None:
        while self._unlogged:
            outcome = self._unlogged.popleft()
            self.store.log_trial(self.plan.study, outcome.unpacked())
            self.errors += [outcome.trial.error] if outcome.trial.error else []
            self._advance(1)

    def _summarise(self) -> None:
        study, ledger = self.plan.study, self.ledger
        self._embeddings.clear()
        ledger.tally()
        if not ledger.can_pick(study.rule):
            self.store.finish_study(study, ledger.trials, {})
            return
        pick = ledger.pick(study.rule)
        ranked = sorted(ledger.finished, key=lambda trial: -trial.metrics["score"])
        study.leaders = list(dict.fromkeys(t.run_id for t in (pick.members[0], *ranked)))[:3]
        predictions = ledger.predictions(pick.members)
        files = predictions.files(self.plan.truth)
        files |= {name: self.store.read(pick.members[0].run_id, name) for name in TSNE_FILES}
        files["best.yaml"] = exported_yaml(study, pick).encode()

        def finish(plots: dict[str, bytes] | WorkerDied) -> None:
            if isinstance(plots, WorkerDied):
                raise plots
            self.store.finish_study(study, ledger.trials, files | plots)

        about = study, self.plan.truth, ledger.finished
        self.workers.submit(
            finish, Remote(JOBS, "study_plots"), *about, pick, predictions, first=True
        )

    def _provenance(self) -> dict[str, bytes]:
        study = self.plan.study
        environment = {
            "python": platform.python_version(),
            "packages": {name: version(name) for name in _PACKAGES.split()},
            "fingerprints": {"inputs": study.inputs, "clips and folds": study.cohort},
        }
        return {
            "sweep.yaml": self.config.original_text().encode(),
            "provenance.json": json.dumps(environment, indent=2).encode(),
            "clips.json": self.plan.truth.model_dump_json().encode(),
            "cues.csv": frame_text(self.plan.cues).encode(),
            "left_out.csv": csv_text([LeftOut._fields, *self.plan.left_out]).encode(),
        }
