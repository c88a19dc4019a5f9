"""Sweeps, studies and trials as MLflow experiments and runs."""

import json
import math
import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs
from mlflow import MlflowClient
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
from pydantic import TypeAdapter

from dasuite.errors import InputError
from dasuite.memo import fingerprint
from dasuite.records import FORMAT, Outcome, Study, Trial
from dasuite.text import find_name, unknown
from dasuite.tracking import links
from dasuite.tracking.description import describe
from dasuite.tracking.location import Location

KIND, KEY, LAUNCH, TRIAL, ERROR, FORMAT_TAG = (
    f"dasuite.{name}" for name in ("kind", "key", "launch", "trial", "error", "format")
)
PARENT, NOTE = "mlflow.parentRunId", "mlflow.note.content"
EPOCH = "epoch/"
_MOST_POINTS_A_CURVE = 200
_TRIALS = TypeAdapter(list[Trial])


class Store:
    def __init__(self, create: bool = False) -> None:
        self.location = Location.current()
        self.location.prepare(create)
        # Two first sweeps in one folder must not both build the schema.
        with self._lock("schema"):
            self._client = MlflowClient(self.location.uri)
        self._runs: dict[str, tuple[str, str]] = {}  # run id: its experiment and artifact URI

    # Reading

    def sweeps(self) -> list[Experiment]:
        """Most recently launched first."""
        found, token = [], None
        while page := self._client.search_experiments(page_token=token):
            found += [experiment for experiment in page if LAUNCH in experiment.tags]
            if not (token := page.token):
                break
        return sorted(found, key=lambda experiment: -int(experiment.tags[LAUNCH]))

    def sweep(self, name: str) -> Experiment:
        by_name = {experiment.name: experiment for experiment in self.sweeps()}
        if (found := find_name(name, by_name)) is None:
            raise InputError(unknown("sweep", name, by_name))
        return _readable(by_name[found])

    def studies(self, sweep: Experiment) -> tuple[list[Study], list[Study]]:
        """The studies of the latest launch, in its order, and those that only earlier ones had."""
        launched = {
            (int(launch), int(place)): self._study(run)
            for run in self._search(sweep.experiment_id, KIND, "study")
            if LAUNCH in run.data.tags
            for launch, place in [run.data.tags[LAUNCH].split()]
        }
        deleted = self._search(sweep.experiment_id, KIND, "trial", ViewType.DELETED_ONLY)
        thinned = {run.data.tags[PARENT] for run in deleted if run.info.status == "FINISHED"}
        for study in launched.values():
            if study.run_id in thinned:  # its stored summary may rest on trials that are gone
                study.forget_results()
        latest = max(launched, default=(0, 0))[0]
        ordered = sorted(launched.items(), key=lambda item: (-item[0][0], item[0][1]))
        current = [study for (launch, _), study in ordered if launch == latest]
        return current, [study for _, study in ordered[len(current) :]]

    def trials(self, study: Study) -> list[Trial]:
        """Those that ended by themselves. Killed and deleted ones count as missing."""
        found: dict[str, Trial] = {}
        for run in self._search(self._runs[study.run_id][0], PARENT, study.run_id):
            tags = run.data.tags
            if TRIAL in tags and run.info.status in ("FINISHED", "FAILED"):
                trial = Trial(
                    **json.loads(tags[TRIAL]),
                    run_id=run.info.run_id,
                    metrics={k: v for k, v in run.data.metrics.items() if not k.startswith(EPOCH)},
                    error=tags.get(ERROR),
                )
                found[json.dumps(trial.point, sort_keys=True)] = trial
        return list(found.values())

    def read(self, run_id: str, name: str) -> bytes:
        artifacts = self._artifacts(run_id)
        if isinstance(artifacts, LocalArtifactRepository):  # an ensemble reads hundreds
            return Path(artifacts.artifact_dir, name).read_bytes()
        with tempfile.TemporaryDirectory() as folder:
            return Path(artifacts.download_artifacts(name, folder)).read_bytes()

    def summarised_trials(self, study: Study) -> list[Trial]:
        """The copy in a finished study's summary, which loads a hundred times as fast."""
        trials = _TRIALS.validate_json(self.read(study.run_id, "trials.json"))
        experiment, uri = self._runs[study.run_id]
        for trial in trials if uri.endswith(f"/{study.run_id}/artifacts") else ():
            self._runs[trial.run_id] = experiment, uri.replace(study.run_id, trial.run_id)
        return trials

    # Writing

    @contextmanager
    def launch(self, name: str, studies: Sequence[Study]) -> Iterator[set[str]]:
        """Give each study its run, old or new, and yield those whose summary is up to date."""
        try:
            lock = self._lock(f"sweep {name}").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"The sweep {name!r} is already running in this store.") from None
        with lock:
            experiment = self._experiment_for(name)
            self._end_unfinished(experiment)
            known = {r.data.tags.get(KEY): r for r in self._search(experiment, KIND, "study")}
            launch, summarised = time.time_ns(), set()
            # MLflow lists the newest run first, so the first study is made last.
            for place, study in reversed(list(enumerate(studies))):
                run = known.get(study.key) or self._new_study(experiment, study)
                study.run_id = run.info.run_id
                if run.info.status == "FINISHED" and _same_plan(self._study(run), study):
                    summarised.add(study.run_id)
                else:
                    self._write(study.run_id, {"study.json": _dump(study)})
                self._client.set_tag(study.run_id, LAUNCH, f"{launch} {place}")
            self._client.set_experiment_tag(experiment, LAUNCH, launch)
            self._client.set_experiment_tag(experiment, *links.overview())
            try:
                yield summarised
            except BaseException:
                self._end_unfinished(experiment)
                raise

    def begin_study(self, study: Study, files: Mapping[str, bytes]) -> None:
        self._client.update_run(study.run_id, status="RUNNING", name=study.marked(study.name)[:250])
        self._write(study.run_id, {**files, "study.json": _dump(study)})
        view = links.trials_view(study.run_id, study.shown)
        self._client.set_experiment_tag(self._runs[study.run_id][0], *view)

    def log_trial(self, study: Study, outcome: Outcome) -> None:
        """The run is marked as ended last, so a finished run always has its metrics and files."""
        trial = outcome.trial
        tags = {
            KIND: "trial",
            PARENT: study.run_id,
            TRIAL: trial.model_dump_json(include={"point", "asked_after"}),
            **({ERROR: trial.error} if trial.error else {}),
            **_undefined(trial.metrics),
            **_marks(study),
        }
        started = _now() - round(1000 * outcome.seconds)
        name = study.trial_name(trial.point)[:250]
        run = self._client.create_run(self._runs[study.run_id][0], started, tags, name)
        trial.run_id = self._remember(run)
        params = [Param(k, str(v)) for k, v in (_study_params(study) | trial.point).items()]
        self._client.log_batch(trial.run_id, _metrics(trial.metrics) + _curves(outcome), params)
        self._write(trial.run_id, outcome.files)
        status = "KILLED" if outcome.retry else "FAILED" if trial.error else "FINISHED"
        self._client.set_terminated(trial.run_id, status)

    def log_metrics(self, run_id: str, metrics: Mapping[str, float]) -> None:
        self._client.log_batch(run_id, _metrics(metrics))

    def summarise_trials(self, study: Study, trials: list[Trial]) -> None:
        self._write(study.run_id, {"trials.json": _TRIALS.dump_json(trials)})

    def finish_study(self, study: Study, trials: list[Trial], files: Mapping[str, bytes]) -> None:
        self.summarise_trials(study, trials)
        self._write(study.run_id, files)
        self._write(study.run_id, {"study.json": _dump(study)})  # last: it vouches for the rest
        pick, metrics = study.picks.get(study.rule), {}
        tags = {NOTE: describe(study, self._runs[study.run_id][0]), "select": study.rule}
        if pick:
            # Tags, not parameters: more trials may change the pick, and a parameter cannot change.
            tags |= {"pick": study.describe_pick(pick), **_undefined(pick.metrics)}
            metrics = dict(pick.metrics)
        if study.oracle:
            metrics["oracle/uar"] = study.oracle.metrics["target/uar"]
        run_tags = [RunTag(key, value) for key, value in tags.items()]
        self._client.log_batch(study.run_id, _metrics(metrics), tags=run_tags)
        self._client.set_terminated(study.run_id, "FINISHED" if pick else "FAILED")

    def log_report(self, experiment: str, rule: str, files: Mapping[str, bytes]) -> None:
        """One run a rule, whose files a later report replaces."""
        name, tags = f"report ({rule})", {KIND: "report"}
        earlier = (r for r in self._search(experiment, KIND, "report") if r.info.run_name == name)
        run = next(earlier, None) or self._client.create_run(experiment, tags=tags, run_name=name)
        self._write(self._remember(run), files)
        self._client.set_terminated(run.info.run_id)

    def _experiment_for(self, name: str) -> str:
        found = self._client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "active":
            return _readable(found).experiment_id
        if found:
            # A deleted experiment keeps its name, and only an active one can be renamed.
            self._client.restore_experiment(found.experiment_id)
            self._client.rename_experiment(found.experiment_id, f"{name} (deleted {_now()})")
            self._client.delete_experiment(found.experiment_id)
        root = self.location.artifacts
        folder = root and f"{root}/{fingerprint(name, time.time_ns())[:12]}"
        tags = {FORMAT_TAG: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        return self._client.create_experiment(name, folder, tags)

    def _new_study(self, experiment: str, study: Study) -> Run:
        tags = {KIND: "study", KEY: study.key, **_marks(study)}
        run = self._client.create_run(experiment, tags=tags, run_name=study.name[:250])
        params = [Param(key, str(value)) for key, value in _study_params(study).items()]
        self._client.log_batch(self._remember(run), params=params)
        return run

    def _end_unfinished(self, experiment: str) -> None:
        """A trial that was cut off while being written is deleted, and will be run again."""
        for run in self._client.search_runs([experiment], "attributes.status = 'RUNNING'"):
            if KIND in run.data.tags:
                self._client.set_terminated(run.info.run_id, "KILLED")
            if run.data.tags.get(KIND) == "trial":
                self._client.delete_run(run.info.run_id)

    def _search(
        self, experiment: str, tag: str, value: str, view: int = ViewType.ACTIVE_ONLY
    ) -> Iterator[Run]:
        token = None
        condition = f"tags.`{tag}` = '{value}'"
        while page := self._client.search_runs([experiment], condition, view, page_token=token):
            for run in page:
                self._remember(run)
                yield run
            if not (token := page.token):
                break

    def _study(self, run: Run) -> Study:
        return Study.model_validate_json(self.read(run.info.run_id, "study.json"))

    def _remember(self, run: Run) -> str:
        self._runs[run.info.run_id] = run.info.experiment_id, run.info.artifact_uri
        return run.info.run_id

    def _artifacts(self, run_id: str) -> ArtifactRepository:
        if run_id not in self._runs:
            self._remember(self._client.get_run(run_id))
        return get_artifact_repository(self._runs[run_id][1], self.location.uri)

    def _write(self, run_id: str, files: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                path = Path(folder) / name
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            self._artifacts(run_id).log_artifacts(folder)

    def _lock(self, name: str) -> filelock.BaseFileLock:
        home = self.location.folder or platformdirs.user_cache_path("dasuite")
        scope = None if self.location.folder else self.location.uri
        return filelock.FileLock(home / ".locks" / fingerprint(scope, name))


def _readable(experiment: Experiment) -> Experiment:
    if int(experiment.tags.get(FORMAT_TAG, FORMAT)) > FORMAT:
        raise InputError(f"The sweep {experiment.name!r} was stored by a newer dasuite.")
    return experiment


def _same_plan(stored: Study, planned: Study) -> bool:
    stored.forget_results()
    return stored.model_dump() == planned.model_dump()


def _dump(study: Study) -> bytes:
    return study.model_dump_json(indent=1).encode()


def _now() -> int:
    return time.time_ns() // 1_000_000


def _metrics(values: Mapping[str, float]) -> list[Metric]:
    now = _now()
    return [Metric(key, value, now, 0) for key, value in values.items()]


def _curves(outcome: Outcome) -> list[Metric]:
    now = _now()
    return [
        Metric(EPOCH + re.sub(r"[^\w/-]", "_", name), values[epoch - 1], now, epoch)
        for name, values in outcome.curves.items()
        for epoch in range(len(values), 0, -math.ceil(len(values) / _MOST_POINTS_A_CURVE))
    ]


def _study_params(study: Study) -> dict[str, object]:
    named = study.model_dump(include={"method", "view", "source", "target", "seed"})
    return named | study.fusion


def _marks(study: Study) -> dict[str, str]:
    return {"dasuite.target_filtered_by_label": "true"} if study.filtered_by_label else {}


def _undefined(metrics: Mapping[str, float]) -> dict[str, str]:
    if metrics and "target/uar" not in metrics:
        return {"dasuite.undefined": "target, baseline and scaled: the target has no labels"}
    if metrics and "target/auc" not in metrics:
        return {"dasuite.undefined": "target AUC: the target's labels are all of one class"}
    return {}
