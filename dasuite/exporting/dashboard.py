"""A sweep's studies as a file that Optuna and optuna-dashboard open."""

from collections.abc import Sequence
from pathlib import Path

from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from sqlalchemy.pool import NullPool

from dasuite.search.ledger import Ledger
from dasuite.search.sampler import quiet_optuna, to_optuna
from dasuite.tracking.location import sqlite_uri

_SQLITE = (".db", ".sqlite", ".sqlite3")


def write_studies(ledgers: Sequence[Ledger], path: Path) -> None:
    """SQLite or a journal, by the file's ending."""
    with quiet_optuna():
        storage: BaseStorage = (
            RDBStorage(sqlite_uri(path.resolve()), {"poolclass": NullPool})
            if path.suffix.lower() in _SQLITE
            else JournalStorage(JournalFileBackend(str(path)))
        )
        for ledger in ledgers:
            name = ledger.study.marked(ledger.study.name)
            study = to_optuna(ledger.space, ledger.trials, study_name=name, storage=storage)
            study.set_user_attr("objective", "source/uar")


def dashboard_command(path: Path) -> str:
    return f"optuna-dashboard {'sqlite:///' * (path.suffix.lower() in _SQLITE)}{path}"
