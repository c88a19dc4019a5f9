"""Where the runs are: `./mlruns`, or wherever `MLFLOW_TRACKING_URI` says."""

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from dasuite.errors import InputError

FOLDER = "mlruns"


@dataclass(frozen=True)
class Location:
    """`folder` is set for the embedded store, whose files we look after."""

    uri: str
    folder: Path | None

    @classmethod
    def current(cls) -> "Location":
        if uri := os.environ.get("MLFLOW_TRACKING_URI"):
            return cls(uri, None)
        folder = Path(FOLDER).resolve()
        return cls(f"sqlite:///{quote((folder / 'mlflow.db').as_posix(), safe='/: ')}", folder)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def artifacts(self) -> str | None:
        return (self.folder / "artifacts").as_uri() if self.folder else None

    def prepare(self, create: bool) -> None:
        if self.folder is None:
            return
        database = self.folder / "mlflow.db"
        if not (create or database.exists()):
            raise InputError(
                f"No runs in {self.folder}. Run `dasuite sweep` here first, or change to the "
                "folder where it ran."
            )
        self.folder.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(database, timeout=60)) as db, db:
                db.execute("PRAGMA journal_mode = wal")  # lets the UI read while a sweep writes
                if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
                    self._follow_move(db)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{database}: {error}.") from error

    def _follow_move(self, db: sqlite3.Connection) -> None:
        """MLflow stores absolute paths, so a moved or copied store would use the original's."""
        ours = "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location"
        for experiment, old in db.execute(f"{ours} LIKE '%/{FOLDER}/artifacts/%'").fetchall():
            new = f"{self.artifacts}/{old.rpartition('/')[2]}"
            if new != old:
                db.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    [new, experiment],
                )
                db.execute(
                    "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts' "
                    "WHERE experiment_id = ?",
                    [new, experiment],
                )
