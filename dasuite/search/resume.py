"""Finding what the store already has of a sweep, and mending what is damaged."""

import json
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from dasuite import format_1
from dasuite.config.sweep import SweepConfig, project_path
from dasuite.corpora.pair import LeftOut
from dasuite.planning.plan import PlannedStudy
from dasuite.results.study import StudyResult
from dasuite.tables.write import csv_text, frame_text
from dasuite.tracking.entries import SWEEP_FILE
from dasuite.tracking.launch import launch_studies, study_runs_by_key
from dasuite.tracking.store import DamagedRun, Run, Store
from dasuite.workers import Workers

_PACKAGES = "dasuite mlflow optuna numpy scipy scikit-learn tensorflow tsfresh opensmile av"


def free_name(config: SweepConfig, plans: Sequence[PlannedStudy], store: Store) -> str:
    """A sweep that is named after its file adds folders to the name, until no other file has it."""
    if not (config.file and config.is_named_after_file):
        return config.name
    parts, keys = config.file.resolve().with_suffix("").parts, {plan.study.key for plan in plans}
    names = ["/".join(parts[-depth:])[-200:] for depth in range(1, len(parts) + 1)]
    taken = set()
    for sweep in store.sweeps():
        if sweep.name in names:
            file = sweep.tags.get(SWEEP_FILE) or format_1.sweep_file(store, sweep)
            if file and Path(file).resolve() == config.file.resolve():
                return sweep.name
            # A file that has moved takes its sweep along, if that has any of its studies.
            runs = study_runs_by_key(store, sweep.experiment_id)
            is_same_sweep = keys & runs.keys() or any(map(format_1.wrote, runs.values()))
            taken |= set() if is_same_sweep and not (file and Path(file).exists()) else {sweep.name}
    return next((name for name in names if name not in taken), names[-1])


def open_studies(
    config: SweepConfig,
    plans: Sequence[PlannedStudy],
    store: Store,
    experiment_id: str,
    workers: Workers,
) -> list[StudyResult]:
    """Each planned study with its run, old or new, and the trials that need not run again."""
    known = study_runs_by_key(store, experiment_id)
    for run in filter(format_1.wrote, list(known.values())):
        with suppress(DamagedRun):
            known |= format_1.continued_by(store, run, plans, workers)
    # `./mlruns` moves with its project, but a server's users all have projects of their own.
    file = config.file and (project_path if store.location.folder else Path)(config.file.resolve())
    runs = launch_studies(store, experiment_id, [plan.study for plan in plans], known, file)
    return [_open(config, plan, store, run) for plan, run in zip(plans, runs, strict=True)]


def _open(config: SweepConfig, plan: PlannedStudy, store: Store, run: Run) -> StudyResult:
    trials = []
    for trial in store.trials(run):
        if store.has_its_files(trial):
            trials.append(trial)
        else:
            store.client.delete_run(trial.run_id)
    result = StudyResult(store, run, plan.study, plan.truth, trials)
    files = {
        "sweep.yaml": config.original_text(),
        "clips.json": plan.truth.model_dump_json(),
        "cues.csv": frame_text(plan.data.cues),
        "left_out.csv": csv_text([LeftOut._fields, *plan.data.table.left_out]),
    }
    if result.unfinished or not store.connection.sizes(result.run_id).get("provenance.json"):
        provenance = {
            "python": platform.python_version(),
            "packages": {name: version(name) for name in _PACKAGES.split()},
            "fingerprints": {"inputs": plan.study.data, "clips and folds": plan.study.cohort},
        }
        files["provenance.json"] = json.dumps(provenance, indent=2)
    store.connection.write(result.run_id, {name: text.encode() for name, text in files.items()})
    return result
