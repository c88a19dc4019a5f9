"""Write `cases-of-format-1.tar.xz`, from simulated corpora. Run it with the code of 80ad8b7.

It holds what `write.py` leaves out: one corpus on both sides, late fusion, an ensemble, a search
that is sampled, and a user's estimator.
"""

import contextlib
import shutil
import sqlite3
import tarfile
import tempfile
from pathlib import Path

from sklearn.svm import SVC
from write import anonymous

import dasuite
from dasuite.corpora.simulate import simulate_pair

FILES = {
    "within.yaml": """\
source: source.csv
target: source.csv
studies: {method: knn, params: {k: [1, 3]}}
""",
    "cases.yaml": """\
source: source.csv
target: target.csv
select: ensemble
studies:
  - {method: sa, view: audio+visual, trials: 5, params: {fusion: late, dim: 2, k: [1, 2, 3]}}
  - {method: coral, params: {shrinkage: 0.5, classifier: logistic, C: 1}}
  - {method: svc, params: {C: 2}}
""",
}

if __name__ == "__main__":
    sample = Path(__file__).resolve().with_name("cases-of-format-1.tar.xz")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        tables = simulate_pair(24, {"audio": 4, "visual": 3})
        for name, table in zip(("source", "target"), tables, strict=True):
            table.to_csv(f"{name}.csv", index=False)
        dasuite.register("svc", SVC())
        for name, text in FILES.items():
            Path(name).write_text(text)
            dasuite.sweep(name).studies.to_csv(Path(name).with_suffix(".csv"), index=False)
        for method in ("sa", "coral", "svc"):
            dasuite.export("cases", f"{method}-best.yaml", study=method, model=f"{method}-model")
            dasuite.predict(f"{method}-model", "target.csv", f"{method}-answers.csv")
            shutil.rmtree(f"{method}-model/code")
        with contextlib.closing(sqlite3.connect("mlruns/mlflow.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with tarfile.open(sample, "x:xz") as archive:
            archive.add(".", filter=anonymous)
