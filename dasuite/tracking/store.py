"""Sweeps, studies and trials as MLflow experiments and runs."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from mlflow.entities import Experiment, Run, RunTag, ViewType
from pydantic import TypeAdapter

from dasuite.errors import InputError
from dasuite.memo import fingerprint
from dasuite.records import FORMAT, Outcome, Study, Trial
from dasuite.text import find_name, unknown
from dasuite.tracking import entries, links
from dasuite.tracking.connection import Connection
from dasuite.tracking.description import describe
from dasuite.tracking.entries import (
    EPOCH,
    ERROR,
    FORMAT_TAG,
    KEY,
    KIND,
    LAUNCH,
    NOTE,
    PARENT,
    TRIAL,
)
from dasuite.tracking.lease import leased, locked

_TRIALS = TypeAdapter(list[Trial])


class Store:
    def __init__(self, create: bool = False) -> None:
        self._connection = connection = Connection(create)
        self._client, self.location = connection.client, connection.location
        self.read, self._write = connection.read, connection.write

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
        for run in self._search(self._connection.experiment_of(study.run_id), PARENT, study.run_id):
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

    def summarised_trials(self, study: Study) -> list[Trial]:
        """The copy in a finished study's summary, which loads a hundred times as fast."""
        trials = _TRIALS.validate_json(self.read(study.run_id, "trials.json"))
        for trial in trials:
            self._connection.expect_beside(study.run_id, trial.run_id)
        return trials

    # Writing

    @contextmanager
    def launch(self, name: str, studies: Sequence[Study]) -> Iterator[set[str]]:
        """Give each study its run, old or new, and yield those whose summary is up to date."""
        with locked(self._connection, name):
            experiment = self._experiment_for(name)
            with leased(self._connection, experiment):
                self._end_unfinished(experiment, "RUNNING", "KILLED")
                try:
                    yield self._assign_runs(experiment, studies)
                finally:
                    # Where the store failed or was cut off in a call, the next launch does this.
                    with suppress(OSError):
                        if self._connection.answers():
                            self._end_unfinished(experiment, "RUNNING")

    def begin_study(self, study: Study, files: Mapping[str, bytes]) -> None:
        self._client.update_run(study.run_id, status="RUNNING", name=study.marked(study.name)[:250])
        self._write(study.run_id, {**files, "study.json": _dump(study)})
        view = links.trials_view(study.run_id, study.shown)
        self._client.set_experiment_tag(self._connection.experiment_of(study.run_id), *view)

    def log_trial(self, study: Study, outcome: Outcome) -> None:
        """The run is marked as ended last, so a finished run always has its metrics and files."""
        trial = outcome.trial
        tags = {
            KIND: "trial",
            PARENT: study.run_id,
            TRIAL: trial.model_dump_json(include={"point", "asked_after"}),
            **({ERROR: trial.error} if trial.error else {}),
            **entries.undefined(trial.metrics),
            **entries.marks(study),
        }
        started = entries.now() - round(1000 * outcome.seconds)
        name = study.trial_name(trial.point)[:250]
        run = self._client.create_run(
            self._connection.experiment_of(study.run_id), started, tags, name
        )
        trial.run_id = self._connection.remember(run)
        params = entries.params(study, trial.point)
        self._client.log_batch(
            trial.run_id, entries.metrics(trial.metrics) + entries.curves(outcome), params
        )
        self._write(trial.run_id, outcome.files)
        status = "KILLED" if outcome.retry else "FAILED" if trial.error else "FINISHED"
        self._client.set_terminated(trial.run_id, status)

    def log_metrics(self, run_id: str, metrics: Mapping[str, float]) -> None:
        self._client.log_batch(run_id, entries.metrics(metrics))

    def summarise_trials(self, study: Study, trials: list[Trial]) -> None:
        self._write(study.run_id, {"trials.json": _TRIALS.dump_json(trials)})

    def finish_study(self, study: Study, trials: list[Trial], files: Mapping[str, bytes]) -> None:
        self.summarise_trials(study, trials)
        self._write(study.run_id, files)
        self._write(study.run_id, {"study.json": _dump(study)})  # last: it vouches for the rest
        pick, metrics = study.picks.get(study.rule), {}
        tags = {
            NOTE: describe(study, self._connection.experiment_of(study.run_id)),
            "select": study.rule,
        }
        if pick:
            # Tags, not parameters: more trials may change the pick, and a parameter cannot change.
            tags |= {"pick": study.describe_pick(pick), **entries.undefined(pick.metrics)}
            metrics = dict(pick.metrics)
        if study.oracle:
            metrics["oracle/uar"] = study.oracle.metrics["target/uar"]
        run_tags = [RunTag(key, value) for key, value in tags.items()]
        self._client.log_batch(study.run_id, entries.metrics(metrics), tags=run_tags)
        self._client.set_terminated(study.run_id, "FINISHED" if pick else "FAILED")

    def log_report(self, experiment: str, rule: str, files: Mapping[str, bytes]) -> None:
        """One run a rule, whose files a later report replaces."""
        name, tags = f"report ({rule})", {KIND: "report"}
        earlier = (r for r in self._search(experiment, KIND, "report") if r.info.run_name == name)
        run = next(earlier, None) or self._client.create_run(experiment, tags=tags, run_name=name)
        self._write(self._connection.remember(run), files)
        self._client.set_terminated(run.info.run_id)

    def _experiment_for(self, name: str) -> str:
        found = self._client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "active":
            return _readable(found).experiment_id
        if found:
            # A deleted experiment keeps its name, and only an active one can be renamed.
            self._client.restore_experiment(found.experiment_id)
            self._client.rename_experiment(found.experiment_id, f"{name} (deleted {entries.now()})")
            self._client.delete_experiment(found.experiment_id)
        root = self.location.artifacts
        folder = root and f"{root}/{fingerprint(name, time.time_ns())[:12]}"
        tags = {FORMAT_TAG: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        return self._client.create_experiment(name, folder, tags)

    def _new_study(self, experiment: str, study: Study) -> Run:
        tags = {KIND: "study", KEY: study.key, **entries.marks(study)}
        run = self._client.create_run(experiment, tags=tags, run_name=study.name[:250])
        self._client.log_batch(self._connection.remember(run), params=entries.params(study, {}))
        return run

    def _assign_runs(self, experiment: str, studies: Sequence[Study]) -> set[str]:
        # A request that was repeated may have left a twin, which no launch has used.
        runs = sorted(self._search(experiment, KIND, "study"), key=lambda r: LAUNCH in r.data.tags)
        known = {run.data.tags.get(KEY): run for run in runs}
        launch, summarised = time.time_ns(), set()
        # MLflow lists the newest run first, so the first study is made last.
        for place, study in reversed(list(enumerate(studies))):
            run = known.get(study.key) or self._new_study(experiment, study)
            study.run_id = run.info.run_id
            if run.info.status == "FINISHED" and _summarises(self._study(run), study):
                summarised.add(study.run_id)
            else:
                self._write(study.run_id, {"study.json": _dump(study)})
            self._client.set_tag(study.run_id, LAUNCH, f"{launch} {place}")
        self._client.set_experiment_tag(experiment, *links.overview())
        self._client.set_experiment_tag(experiment, LAUNCH, launch)
        return summarised

    def _end_unfinished(self, experiment: str, *statuses: str) -> None:
        """A trial that was cut off, or that the machine failed, is deleted and will run again."""
        for status in statuses:
            for run in list(self._connection.search(experiment, f"attributes.status = '{status}'")):
                if KIND in run.data.tags and status == "RUNNING":
                    self._client.set_terminated(run.info.run_id, "KILLED")
                if run.data.tags.get(KIND) == "trial":
                    self._client.delete_run(run.info.run_id)

    def _search(
        self, experiment: str, tag: str, value: str, view: int = ViewType.ACTIVE_ONLY
    ) -> Iterator[Run]:
        return self._connection.search(experiment, f"tags.`{tag}` = '{value}'", view)

    def _study(self, run: Run) -> Study:
        return Study.model_validate_json(self.read(run.info.run_id, "study.json"))


def _readable(experiment: Experiment) -> Experiment:
    if int(experiment.tags.get(FORMAT_TAG, FORMAT)) > FORMAT:
        raise InputError(f"The sweep {experiment.name!r} was stored by a newer dasuite.")
    return experiment


def _summarises(stored: Study, planned: Study) -> bool:
    has_summary = stored.finished > 0
    stored.forget_results()
    return has_summary and stored.model_dump() == planned.model_dump()


def _dump(study: Study) -> bytes:
    return study.model_dump_json(indent=1).encode()
