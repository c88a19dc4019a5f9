"""Write this format version's sample: a store, configs and models, from simulated corpora.

Run it once for a new format, and never again for an old one.
"""

import contextlib
import shutil
import sqlite3
import tarfile
import tempfile
from pathlib import Path

import dasuite
from dasuite.corpora.simulate import simulate_pair
from dasuite.records import FORMAT

SWEEP = """\
source: source.csv
target: target.csv
studies:
  - {method: sa, params: {dim: 2, k: [1, 3]}}
  - {method: dann, view: audio+visual, params: {feature_dim: 4, heads: 1, epochs: 2}}
"""


def write() -> None:
    for name, table in zip(
        ("source", "target"), simulate_pair(24, {"audio": 4, "visual": 3}), strict=True
    ):
        table.to_csv(f"{name}.csv", index=False)
    Path("sample.yaml").write_text(SWEEP)
    trials = dasuite.sweep("sample.yaml").trials
    trials.drop(columns="error").to_csv("trials.csv", index=False)
    for method in ("sa", "dann"):
        dasuite.export("sample", f"{method}-best.yaml", study=method, model=f"{method}-model")
        dasuite.predict(f"{method}-model", "target.csv", f"{method}-answers.csv")
        shutil.rmtree(f"{method}-model/code")  # the copy of our source, which only MLflow runs
    with contextlib.closing(sqlite3.connect("mlruns/mlflow.db")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    passing = entry.name.endswith(("-wal", "-shm", ".locks"))
    return None if passing else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    sample = Path(__file__).resolve().with_name(f"format-{FORMAT}.tar.xz")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write()
        with tarfile.open(sample, "x:xz") as archive:
            archive.add(".", filter=anonymous)
