"""Creating, upgrading and moving a store's SQLite file, so that a crash harms nothing."""

import gzip
import os
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import mlflow.db
import sqlalchemy

from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.features.cache import cache_folder
from dasuite.tables.write import replacing
from dasuite.tracking.location import FOLDER, sqlite_uri

_PAGES_IN_THE_LOG = 16_000  # Emptying the log waits for the disk, so it may first grow to 64 MB.
_write_ahead: set[Path] = set()


def is_read_only(database: Path) -> bool:
    """Tell whether SQLite would be refused a write to the database, its journal or their folder."""
    paths = database.parent, *_files(database)
    return any(os.path.exists(path) and not os.access(path, os.W_OK) for path in paths)  # noqa: PTH110


def copy_database(database: Path, folder: Path) -> Path:
    """Copy a database into `folder`, with the transactions that are still in its journal."""
    copy = folder / database.name
    if Path(f"{database}-wal").exists() and Path(f"{database}-shm").exists():
        # A sweep may be writing. SQLite can read a read-only folder only if it has these two files.
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
            _back_up(db, copy)
    else:
        for file in filter(Path.exists, _files(database)):
            shutil.copyfile(file, folder / file.name)
    return copy


def prepare_database(database: Path, artifacts: str | None) -> None:
    """Create or upgrade the tables and, given `artifacts`, point the runs to that folder.

    Left to itself, MLflow would migrate an older store in place, with no backup.
    """
    try:
        with (
            closing(sqlite3.connect(database, timeout=60)) as db,
            closing(sqlite3.connect(":memory:")) as empty,
        ):
            # With a write-ahead log, the UI can read while a sweep writes.
            if artifacts and db.execute("PRAGMA journal_mode = wal").fetchone() == ("wal",):
                _write_ahead.add(database)
            empty.deserialize(_empty_store())
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                empty.backup(db)  # This is one transaction, where MLflow's migrations take many.
            if _revision(db) != _revision(empty):
                _upgrade(db, database)
            if artifacts:
                with db:
                    _follow_move(db, artifacts)
    except sqlite3.OperationalError:
        raise  # The machine is at fault, as when its disk is full.
    except sqlite3.DatabaseError as error:
        raise InputError(f"{database}: {error}.") from error


@sqlalchemy.event.listens_for(sqlalchemy.Pool, "connect")
def _commit_without_waiting(db: Any, _: object) -> None:
    """Save a third of the time that recording takes, in a `./mlruns` that we have prepared.

    With a write-ahead log, a power cut may then cost the last trials, but cannot damage the store.
    """
    if isinstance(db, sqlite3.Connection):
        _, _, file = db.execute("PRAGMA database_list").fetchone()
        if Path(file) in _write_ahead:
            db.execute("PRAGMA synchronous = normal")
            db.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_IN_THE_LOG}")


def empty_log(database: Path) -> None:
    """Move the write-ahead log into the database and free its space, unless it is being read."""
    if database in _write_ahead:
        with suppress(sqlite3.Error), closing(sqlite3.connect(database, timeout=0)) as db:
            db.execute("PRAGMA wal_checkpoint(truncate)")


def _files(database: Path) -> list[Path]:
    return [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


def _revision(db: sqlite3.Connection) -> str:
    return db.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def _back_up(db: sqlite3.Connection, file: Path) -> None:
    with closing(sqlite3.connect(file)) as copy:
        db.backup(copy)


def _migrate(database: Path) -> None:
    """Run `mlflow db upgrade`, which also builds the tables of a new database."""
    mlflow.db.commands(["upgrade", sqlite_uri(database)], standalone_mode=False)


def _empty_store() -> bytes:
    """Return a new database. Building one takes a second, so it is cached, with a checksum."""
    name = f"empty-mlflow-{mlflow.__version__}.db.gz"
    with suppress(OSError, EOFError, zlib.error):
        if content := gzip.decompress((cache_folder() / name).read_bytes()):
            return content
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _migrate(database := Path(scratch, "mlflow.db"))
        content = database.read_bytes()
    with suppress(OSError), replacing(cache_folder() / name) as draft:
        draft.write_bytes(gzip.compress(content))
    return content


def _upgrade(db: sqlite3.Connection, database: Path) -> None:
    """Migrate a copy, which then replaces the database in one transaction."""
    backup = database.with_name(f"{database.stem}.before-upgrade-{Path(_revision(db)).name}.db")
    with tempfile.TemporaryDirectory(
        "", ".", database.parent, ignore_cleanup_errors=True
    ) as folder:
        _back_up(db, draft := Path(folder, "mlflow.db"))
        try:
            _migrate(draft)
        except Exception as error:
            raise InputError(
                f"{database}: is unchanged, since this MLflow cannot upgrade it. If a newer one "
                f"wrote it, install that. MLflow said: {error}"
            ) from error
        with replacing(backup) as file:
            _back_up(db, file)
        with closing(sqlite3.connect(draft)) as upgraded:
            upgraded.backup(db)
    Reporter().say(f"Upgraded {database} from an older MLflow. It was backed up as {backup.name}.")


def _follow_move(db: sqlite3.Connection, artifacts: str) -> None:
    """Update MLflow's absolute paths, or a moved or copied store would use the original's files.

    MLflow has no call that changes them, which is why `pyproject.toml` holds its version.
    """
    query = (
        "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location LIKE ?"
    )
    for experiment, old in db.execute(query, [f"%/{FOLDER}/artifacts/%"]).fetchall():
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
