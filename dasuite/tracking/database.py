"""A store's SQLite file: made, upgraded and moved so that a crash harms nothing."""

import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mlflow.store.db.utils import _get_latest_schema_revision, _initialize_tables
from sqlalchemy import NullPool, create_engine

from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.features.cache import cache_folder
from dasuite.tables.write import replacing
from dasuite.tracking.location import FOLDER, sqlite_uri


def prepare_database(database: Path, artifacts: str | None) -> None:
    """Left to itself, MLflow would migrate an older store in place, with no backup."""
    try:
        with closing(sqlite3.connect(database, timeout=60)) as db:
            if artifacts:
                db.execute("PRAGMA journal_mode = wal")  # lets the UI read while a sweep writes
            latest = _get_latest_schema_revision()
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                with closing(sqlite3.connect(_empty_store(latest))) as empty:
                    empty.backup(db)  # one transaction, where MLflow's migrations take many
            [revision] = db.execute("SELECT version_num FROM alembic_version").fetchone()
            if revision != latest:
                _upgrade(db, database, revision)
            if artifacts:
                with db:
                    _follow_move(db, artifacts)
    except sqlite3.OperationalError:
        raise  # such as a full disk
    except sqlite3.DatabaseError as error:
        raise InputError(f"{database}: {error}.") from error


def _empty_store(revision: str) -> Path:
    """Kept in the cache, since building one takes a second."""
    if not (path := cache_folder() / f"empty-mlflow-{revision}.db").exists():
        with replacing(path) as draft:
            _initialize_tables(create_engine(sqlite_uri(draft), poolclass=NullPool))
    return path


@contextmanager
def _draft_of(db: sqlite3.Connection, folder: Path) -> Iterator[Path]:
    """A copy to migrate, which then replaces `db` in one transaction."""
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=".", ignore_cleanup_errors=True) as scratch,
        closing(sqlite3.connect(draft := Path(scratch) / "mlflow.db")) as copy,
    ):
        db.backup(copy)
        yield draft
        copy.backup(db)


def _upgrade(db: sqlite3.Connection, database: Path, revision: str) -> None:
    backup = database.with_name(f"{database.stem}.before-upgrade-{Path(revision).name}.db")
    with _draft_of(db, database.parent) as draft:
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", sqlite_uri(draft)]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise InputError(
                f"{database}: is unchanged, since this MLflow cannot upgrade it. If a newer one "
                f"wrote it, install that. MLflow said: {done.stderr.strip().splitlines()[-1]}"
            )
        with replacing(backup) as file, closing(sqlite3.connect(file)) as copy:
            db.backup(copy)
    Reporter().say(f"Upgraded {database} from an older MLflow. It was backed up as {backup.name}.")


def _follow_move(db: sqlite3.Connection, artifacts: str) -> None:
    """MLflow stores absolute paths, so a moved or copied store would use the original's."""
    ours = "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location"
    for experiment, old in db.execute(f"{ours} LIKE '%/{FOLDER}/artifacts/%'").fetchall():
        new = f"{artifacts}/{old.rpartition('/')[2]}"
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
