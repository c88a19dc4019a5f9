"""One study while it runs: from Optuna's proposals to jobs, and from their results to MLflow."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from cachetools import LRUCache

from dasuite.parameters import Params, Value
from dasuite.planning.plan import PlannedStudy
from dasuite.records import Study, Trial, TrialResult
from dasuite.results.study import StudyResult
from dasuite.search.sampler import Search
from dasuite.search.trials import decompressed, run_trials
from dasuite.workers import WorkerDied, Workers

_TSNE_FILES = ("tsne.png", "tsne.csv")
# A short first round would be all t-SNEs, and leave the driver with nothing to record meanwhile.
_FEWEST_A_ROUND, _VALUES_A_TRIAL = 128, 10_000
_ROWS_A_JOB = 1_200_000  # A job's answers wait in memory until it ends.


@dataclass(frozen=True)
class TrialJob:
    """Trials with the same features. `tsne` holds their t-SNE, if an earlier job has drawn it."""

    runner: "StudyRunner"
    batch: list[Params]
    tsne: dict[str, bytes]


class StudyRunner:
    def __init__(self, plan: PlannedStudy, stored: StudyResult, workers: Workers) -> None:
        self._plan, self._stored, self._workers = plan, stored, workers
        self._search = Search(plan.study, stored.trials)
        self._truth = workers.share(plan.truth)
        self._waiting: deque[list[Params]] = deque()
        self._tsnes: LRUCache[tuple[Value, ...], dict[str, bytes]] = LRUCache(200)
        self._recorded = list(stored.trials)
        self.n_missing = max(0, plan.study.n_trials - len(stored.trials))
        self.errors: list[str] = []

    @property
    def result(self) -> StudyResult:
        return replace(self._stored, recorded=self._recorded)

    def submit_next(self) -> bool:
        """Hand the workers one job, and say whether there was one."""
        study = self._plan.study
        if not self._waiting:
            # Trials with the same features share their alignment if they run together. That saves
            # much on large corpora and little on small ones, where the order stays well mixed.
            n_values = _n_rows(self._plan) * sum(study.views.values())
            proposed = self._search.ask(max(_FEWEST_A_ROUND, n_values // _VALUES_A_TRIAL))
            self._waiting += batches(self._plan, proposed)
        if not self._waiting:
            return False
        batch = self._waiting.popleft()
        job = TrialJob(self, batch, self._tsnes.get(_features(study, batch[0]), {}))
        run = partial(run_trials, self._plan.objective, self._truth, batch, not job.tsne)
        self._workers.submit(job, run)
        return True

    def receive(self, job: TrialJob, answer: list[TrialResult] | WorkerDied) -> list[TrialResult]:
        """Tell Optuna a job's scores, and return the results that are to be recorded."""
        if isinstance(answer, WorkerDied):
            if len(job.batch) > 1:  # Run them singly, to find the one to blame.
                self._waiting.extendleft([params] for params in job.batch)
                return []
            lost = Trial(params=job.batch[0], error=f"WorkerDied: {answer}.")
            answer = [TrialResult(lost, retry=True)]
        for result in answer:
            self._search.tell(result.trial)
            if not result.trial.error:
                result.files.update(job.tsne)
                features = _features(self._plan.study, result.trial.params)
                self._tsnes[features] = {name: result.files[name] for name in _TSNE_FILES}
        return answer

    def record(self, result: TrialResult) -> None:
        stored = self._stored
        trial = stored.store.log_trial(stored.run, stored.study, decompressed(result))
        self._recorded += [] if result.retry else [trial]
        self.errors += [trial.error] if trial.error else []
        self.n_missing -= 1


def batches(plan: PlannedStudy, proposed: Sequence[Params]) -> list[list[Params]]:
    """Jobs of trials that share their features, so that one worker makes those once."""
    groups = defaultdict(list)
    for params in proposed:
        groups[_features(plan.study, params)].append(params)
    size = max(1, min(plan.objective.method.trials_per_job, _ROWS_A_JOB // _n_rows(plan)))
    return [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]


def _features(study: Study, params: Params) -> tuple[Value, ...]:
    return tuple(study.space.feature_params(params).values())


def _n_rows(plan: PlannedStudy) -> int:
    return len(plan.truth.source.ids) + len(plan.truth.target.ids)
