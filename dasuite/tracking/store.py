"""Sweeps, studies and trials as MLflow experiments and runs."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from mlflow.entities import Experiment, Run, ViewType

from dasuite.errors import InputError
from dasuite.naming import trial_name
from dasuite.records import FORMAT, Study, Trial, TrialResult
from dasuite.text import find_name, unknown
from dasuite.tracking import entries
from dasuite.tracking.connection import Connection, all_pages
from dasuite.tracking.entries import EPOCH, ERROR, FORMAT_TAG, KIND, LAUNCH, PARAM, PARENT, TRIAL

__all__ = ["DamagedRun", "Run", "Store", "readable"]

T = TypeVar("T")

_TRIAL_FILES = ("predictions.csv", "baselines.csv", "roc.png", "tsne.png", "tsne.csv")


class DamagedRun(InputError):
    """A file of a run is missing, empty or unreadable."""


class Store:
    def __init__(self, create: bool = False) -> None:
        self.connection = connection = Connection(create)
        self.client, self.location = connection.client, connection.location

    def sweeps(self) -> list[Experiment]:
        """List the sweeps, with the most recently launched first."""
        experiments = all_pages(self.client.search_experiments)
        sweeps = (experiment for experiment in experiments if LAUNCH in experiment.tags)
        return sorted(sweeps, key=lambda sweep: -int(sweep.tags[LAUNCH]))

    def sweep(self, name: str) -> Experiment:
        by_name = {experiment.name: experiment for experiment in self.sweeps()}
        if (found := find_name(name, by_name)) is None:
            raise InputError(unknown("sweep", name, by_name))
        return readable(by_name[found])

    def runs(
        self, experiment_id: str, tag: str, value: str, deleted: bool = False
    ) -> Iterator[Run]:
        view = ViewType.DELETED_ONLY if deleted else ViewType.ACTIVE_ONLY
        return self.connection.search(experiment_id, f"tags.`{tag}` = '{value}'", view)

    def study_runs(self, sweep: Experiment) -> tuple[list[Run], list[Run]]:
        """Return the latest launch's studies in order, and those that only earlier ones had."""
        launched = {
            (-int(launch), int(position)): run
            for run in self.runs(sweep.experiment_id, KIND, "study")
            if LAUNCH in run.data.tags
            for launch, position in [run.data.tags[LAUNCH].split()]
        }
        n_current = sum(-launch >= int(sweep.tags[LAUNCH]) for launch, _ in launched)
        ordered = [launched[order] for order in sorted(launched)]
        return ordered[:n_current], ordered[n_current:]

    def trials(self, study_run: Run) -> list[Trial]:
        """List the study's finished and failed trials. Killed and deleted ones are left out."""
        found: dict[str, Trial] = {}
        for run in self.runs(study_run.info.experiment_id, PARENT, study_run.info.run_id):
            if TRIAL in run.data.tags and run.info.status in ("FINISHED", "FAILED"):
                recorded = json.loads(run.data.tags[TRIAL])
                found[json.dumps(recorded["point"], sort_keys=True)] = Trial(
                    params=recorded["point"],
                    metrics={
                        k: v
                        for k, v in run.data.metrics.items()
                        if not k.startswith((EPOCH, PARAM))
                    },
                    error=run.data.tags.get(ERROR),
                    run_id=run.info.run_id,
                    file_sizes=recorded.get("file_sizes", {}),
                )
        return list(found.values())

    def has_its_files(self, trial: Trial) -> bool:
        sizes = self.connection.sizes(trial.run_id)
        is_whole = trial.file_sizes.items() <= sizes.items() and all(map(sizes.get, _TRIAL_FILES))
        return is_whole or bool(trial.error and sizes)

    def read(self, run_id: str, name: str) -> bytes:
        return self.parse(run_id, name, bytes)

    def parse(self, run_id: str, name: str, parser: Callable[[bytes], T]) -> T:
        try:
            return parser(self.connection.read(run_id, name))
        except (FileNotFoundError, ValueError, LookupError) as error:
            raise DamagedRun(
                f"{name} of the run {run_id} is missing or damaged. Run the sweep again to mend it."
            ) from error

    def log_trial(self, study_run: Run, study: Study, result: TrialResult) -> Trial:
        """Record a trial. Its run is ended last, so a finished run has its metrics and files."""
        trial, sizes = result.trial, {name: len(file) for name, file in result.files.items()}
        tags = {
            KIND: "trial",
            PARENT: study_run.info.run_id,
            TRIAL: json.dumps({"point": trial.params, "file_sizes": sizes}),
            **({ERROR: trial.error} if trial.error else {}),
            **entries.undefined(trial.metrics),
            **entries.caveats(study),
        }
        started = entries.now() - round(1000 * result.seconds)
        name = trial_name(study, trial.params)[:250]
        run = self.client.create_run(study_run.info.experiment_id, started, tags, name)
        run_id = self.connection.remember(run)
        metrics = entries.metrics(trial.metrics) + entries.curves(result.curves)
        metrics += entries.param_metrics(study, trial.params)
        self.client.log_batch(run_id, metrics, entries.params(study, trial.params))
        self.connection.write(run_id, result.files)
        status = "KILLED" if result.retry else "FAILED" if trial.error else "FINISHED"
        self.client.set_terminated(run_id, status)
        return trial.model_copy(update={"run_id": run_id, "file_sizes": sizes})

    def log_report(self, experiment_id: str, rule: str, files: Mapping[str, bytes]) -> None:
        """Store a report's files in the run for its rule, replacing those of an earlier one."""
        name, tags = f"report ({rule})", {KIND: "report"}
        earlier = (r for r in self.runs(experiment_id, KIND, "report") if r.info.run_name == name)
        run = next(earlier, None) or self.client.create_run(experiment_id, None, tags, name)
        self.connection.write(self.connection.remember(run), files)
        self.client.set_terminated(run.info.run_id)


def readable(experiment: Experiment) -> Experiment:
    if int(experiment.tags.get(FORMAT_TAG, FORMAT)) > FORMAT:
        raise InputError(f"The sweep {experiment.name!r} was stored by a newer dasuite.")
    return experiment
