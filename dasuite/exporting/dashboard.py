"""A sweep's studies as a file that Optuna and optuna-dashboard open."""

from collections.abc import Sequence
from pathlib import Path

from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from sqlalchemy.pool import NullPool

from dasuite.results.optuna_study import optuna_study, quiet_optuna
from dasuite.results.study import StudyResult
from dasuite.tracking.location import sqlite_uri

_SQLITE = (".db", ".sqlite", ".sqlite3")


def write_studies(results: Sequence[StudyResult], path: Path) -> None:
    """SQLite or a journal, by the file's ending."""
    with quiet_optuna():
        storage: BaseStorage = (
            RDBStorage(sqlite_uri(path.resolve()), {"poolclass": NullPool})
            if path.suffix.lower() in _SQLITE
            else JournalStorage(JournalFileBackend(str(path)))
        )
        for result in results:
            optuna_study(result, storage)


def dashboard_command(path: Path) -> str:
    return f"optuna-dashboard {'sqlite:///' * (path.suffix.lower() in _SQLITE)}{path}"
