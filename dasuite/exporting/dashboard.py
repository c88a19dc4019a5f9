"""A sweep's studies as a file that Optuna and optuna-dashboard open."""

from collections.abc import Sequence
from pathlib import Path

from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from sqlalchemy.pool import NullPool

from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.search.ledger import Ledger
from dasuite.search.sampler import quiet_optuna, to_optuna
from dasuite.tables.write import replacing
from dasuite.text import counted
from dasuite.tracking.location import sqlite_uri

_SQLITE = (".db", ".sqlite", ".sqlite3")


def write_studies(ledgers: Sequence[Ledger], path: Path, reporter: Reporter) -> None:
    """SQLite or a journal, by the file's ending."""
    if path.exists():
        raise InputError(f"{path}: exists, and may hold other studies or your notes. Name another.")
    with replacing(path.resolve()) as draft, quiet_optuna():
        storage: BaseStorage = (
            RDBStorage(sqlite_uri(draft), {"poolclass": NullPool})
            if path.suffix.lower() in _SQLITE
            else JournalStorage(JournalFileBackend(str(draft)))
        )
        for ledger in ledgers:
            name = ledger.study.marked(ledger.study.name)
            study = to_optuna(ledger.space, ledger.trials, study_name=name, storage=storage)
            study.set_user_attr("objective", "source/uar")
    where = f"sqlite:///{path}" if path.suffix.lower() in _SQLITE else path
    reporter.say(f"Wrote {counted(len(ledgers), 'study', 'studies')}: optuna-dashboard {where}")
