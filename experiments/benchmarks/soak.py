"""Kill a sweep at random moments, run the same command again, and check that nothing is lost.

No stop may hang or leave a process behind, and Ctrl-C and SIGTERM may leave no run running.
"""

import argparse
import contextlib
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

import psutil

from dasuite.corpora.simulate import simulate_pair

SWEEP = """\
source: ../source.csv
target: ../target.csv
studies:
  - method: sa
    view: [audio, visual, audio+visual]
    params: {{dim: {{low: 1, high: {dims}}}, k: {{low: 1, high: 20}}}}
"""
COMMAND = [sys.executable, "-m", "dasuite", "sweep", "sweep.yaml", "--workers", "2"]
FAULTS = ("Ctrl-C", "SIGTERM", "kill -9 the driver", "kill -9 a worker", "kill -9 all")
FILES = ("predictions.csv", "baselines.csv", "roc.png", "tsne.png")
MARK = "DASUITE_SOAK"
SECONDS_TO_STOP = 30


def launch(folder: Path, fault: str = "", after: float | None = None) -> tuple[bool, bool]:
    """Run the sweep until it ends. Say whether it was hit, and whether it finished."""
    mark, running_before = uuid.uuid4().hex, running(folder)
    with tempfile.TemporaryFile("w+") as log:
        options = {"cwd": folder, "env": os.environ | {MARK: mark}, "start_new_session": True}
        driver = psutil.Popen(COMMAND, stdout=log, stderr=log, **options)
        try:
            driver.wait(after)
            hit = False
        except psutil.TimeoutExpired:
            hit = strike(driver, fault)
        try:
            status = driver.wait(SECONDS_TO_STOP if hit and fault != "kill -9 a worker" else 300)
        except psutil.TimeoutExpired:
            os.killpg(driver.pid, signal.SIGKILL)
            raise SystemExit(f"{fault or 'An unbroken run'} left the driver hanging.") from None
        log.seek(0)
        said = log.read()
    # Python may print a traceback if it is interrupted while it starts, but not once trials run.
    must_finish = not hit or fault == "kill -9 a worker"
    if (status and must_finish) or "Traceback" in said.partition(" to run on ")[2]:
        raise SystemExit(f"{fault or 'An unbroken run'} ended with status {status}:\n{said}")
    # A driver that is stopped before it launches cannot tidy up after an earlier `kill -9`.
    left = running(folder) - (set() if " to run on " in said else running_before)
    if left and (must_finish or fault in ("Ctrl-C", "SIGTERM")):
        raise SystemExit(f"{fault or 'An unbroken run'} left {len(left)} runs running:\n{said}")
    deadline = time.monotonic() + 20
    while orphans := [p for p in psutil.process_iter(["environ"]) if marked(p, mark)]:
        if time.monotonic() > deadline:
            raise SystemExit(f"{fault} left orphans: {[p.cmdline() for p in orphans]}")
        time.sleep(0.1)
    return hit, status == 0


def marked(process: psutil.Process, mark: str) -> bool:
    return (process.info["environ"] or {}).get(MARK) == mark


def strike(driver: psutil.Popen, fault: str) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError, IndexError):
        if fault == "kill -9 a worker":
            random.choice(driver.children()).kill()
        elif fault in ("Ctrl-C", "kill -9 all"):
            os.killpg(driver.pid, signal.SIGINT if fault == "Ctrl-C" else signal.SIGKILL)
        else:
            driver.send_signal(signal.SIGTERM if fault == "SIGTERM" else signal.SIGKILL)
        return True
    return False


def runs(folder: Path) -> dict[str, tuple[str, str, str]]:
    """Each run's name, status and folder, read from the database without dasuite."""
    query = "SELECT run_uuid, name, status, artifact_uri FROM runs WHERE lifecycle_stage = 'active'"
    with (
        contextlib.suppress(sqlite3.OperationalError),  # killed before there was a store
        contextlib.closing(sqlite3.connect(folder / "mlruns" / "mlflow.db")) as db,
    ):
        return {run: tuple(rest) for run, *rest in db.execute(query)}
    return {}


def running(folder: Path) -> set[str]:
    return {run for run, (_, status, _) in runs(folder).items() if status == "RUNNING"}


def results(folder: Path) -> list[tuple[str, str, list[bytes]]]:
    return sorted(
        (name, status, [Path(uri.removeprefix("file://"), file).read_bytes() for file in FILES])
        for name, status, uri in runs(folder).values()
    )


def soak(scratch: Path, kills: int, dims: int) -> Counter[str]:
    def project(name: str) -> Path:
        (folder := scratch / name).mkdir()
        (folder / "sweep.yaml").write_text(SWEEP.format(dims=dims))
        return folder

    for name, table in zip(("source", "target"), simulate_pair(40), strict=True):
        table.to_csv(scratch / f"{name}.csv", index=False)
    started = time.monotonic()
    launch(unbroken := project("unbroken"))
    seconds, struck = time.monotonic() - started, Counter[str]()
    while struck.total() < kills:
        folder, finished, kept = project(uuid.uuid4().hex), False, set[str]()
        while not finished:
            fault = FAULTS[struck.total() % len(FAULTS)]
            after = random.uniform(0.05, 0.85) * seconds if struck.total() < kills else None
            hit, finished = launch(folder, fault, after)
            struck[fault] += hit
            if lost := kept - runs(folder).keys():
                raise SystemExit(f"{fault} lost {len(lost)} finished runs.")
            kept |= {run for run, (_, status, _) in runs(folder).items() if status == "FINISHED"}
        if results(folder) != results(unbroken):
            raise SystemExit(
                f"After {struck.total()} kills, the results differ from unbroken ones."
            )
        print(f"{struck.total()} kills: {len(kept)} runs, the same as unbroken ones", flush=True)
    return struck


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--dims", type=int, default=6, help="the sweep has 60 trials for each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        print(dict(soak(Path(scratch), args.kills, args.dims)))
