"""Every method, view, rule and command, through the command line and the Python API.

A command is a whole process. The API is called in this one, so its imports are paid for.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from extraction import repeated
from measure import dasuite_command, in_process, measure
from real_pairs import DATA
from tables import SHAPES, write_simulated

import dasuite
from dasuite.evaluation.selection import RULES

QUICK = {"feature_dim": [50, 300], "epochs": 5}
ON_VECTORS = {
    "self-training": {},
    "sa": {"dim": [2, 10]},
    "knn": {},
    "coral": {"shrinkage": [0.1, 0.5]},
    "linear-ot": {"reg": [0.1, 1]},
    "dann": QUICK,
    "dnn": QUICK,
}
ON_FRAMES = {"dann": "mel+face", "dscnn-net": "mel", "ghostnet": "face"}
VIEWS = ("audio", "visual", "is09", "mel", "face", "speech", "text")
LONG_SECONDS = 180


def both(title: str, words: str, call: Callable[[], Any], reset: Callable[[], Any] = str) -> None:
    reset()
    command = measure(dasuite_command(*words.split()), Path())
    reset()
    print(f"{title:36}command {command}   API {in_process(call)}", flush=True)


def sweep(title: str, source: Any, target: Any, study: dict[str, Any]) -> None:
    config = {"source": source, "target": target, "studies": study}
    Path("command.yaml").write_text(yaml.safe_dump(config))
    both(title, "sweep command.yaml", partial(dasuite.sweep, config | {"name": "api"}, quiet=True))


def methods() -> None:
    for size, shape in SHAPES.items():
        tables = [str(path) for path in write_simulated(Path(size), *shape)]
        for method in reversed(ON_VECTORS):
            study = {"method": method, "view": "all", "params": ON_VECTORS[method]}
            sweep(f"sweep {method}, {size}", *tables, study)
        if size in ("small", "tall"):
            on_results(size, tables[1])


def on_results(size: str, table: str) -> None:
    for rule in RULES:
        call = partial(dasuite.show, "api", select=rule, quiet=True)
        both(f"show by {rule}, {size}", f"show command --select {rule}", lambda c=call: c().studies)
    calls = {
        "export command -o best.yaml --model m": (dasuite.export, "api", "api.yaml"),
        f"predict m {table} -o answers.csv": (dasuite.predict, "m", table, "answers.csv"),
        "report command -o report": (dasuite.report, "api", "api-report"),
    }
    for words, (function, *arguments) in calls.items():
        options = {"model": "api-model"} if function is dasuite.export else {}
        both(
            f"{words.split()[0]}, {size}",
            words,
            partial(function, *arguments, quiet=True, **options),
            partial(Path("answers.csv").unlink, missing_ok=True),
        )


def empty_cache() -> None:
    os.environ["DASUITE_CACHE"] = tempfile.mkdtemp(dir=Path.cwd())


def recordings() -> None:
    empty_cache()
    os.environ.setdefault("DASUITE_FACE_MODELS", str(DATA / "face-models"))
    table = DATA / "rlt" / "corpus.csv"
    sides = [{"table": str(table), "where": {"sex": sex}} for sex in "FM"]
    dasuite.extract(table, views=["mel", "face"], quiet=True)
    for method, view in ON_FRAMES.items():
        sweep(
            f"sweep {method} {view}, real",
            *sides,
            {"method": method, "view": view, "params": QUICK},
        )
    shutil.copytree(DATA / "talking-faces", "short")
    scan = partial(dasuite.scan, "short", "{name}.mpg", "short.csv", force=True, quiet=True)
    both("scan", "scan short --pattern {name}.mpg -o short.csv --force", scan)
    said = pd.read_csv(table)["transcript"]
    pd.read_csv("short.csv").assign(transcript=said).to_csv("short.csv", index=False)
    repeated(DATA / "rlt" / "clips" / "trial_lie_002.mp4", Path("long.mp4"), LONG_SECONDS)
    pd.DataFrame({"video": ["long.mp4"], "transcript": " ".join(said)}).to_csv("long.csv")

    for size in ("short", "long"):
        for view in VIEWS:
            call = partial(
                dasuite.extract, f"{size}.csv", f"{size}-out.csv", views=[view], quiet=True
            )
            words = f"extract {size}.csv -o {size}-out.csv --view {view}"
            both(f"extract {view}, {size}", words, call, empty_cache)


def starts() -> None:
    mistakes = {"key": "studys: []", "parameter": "studies: {method: sa, params: {dims: 2}}"}
    commands = {"--help": ("--help", 0), "demo": ("demo --no-ui", 0)}
    for name, text in mistakes.items():
        Path(f"{name}.yaml").write_text(f"source: a.csv\ntarget: b.csv\n{text}")
        commands[f"a misspelt {name}"] = f"sweep {name}.yaml", 2
    for title, (words, status) in commands.items():
        cost = measure(dasuite_command(*words.split()), Path(), status)
        print(f"{title:36}command {cost.seconds:6.2f} s  {cost.gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (starts, methods, recordings)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            parts[name]()
