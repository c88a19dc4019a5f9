"""The one rule for files: a command replaces only what it wrote, and nobody has changed since.

Each written file's name and digest go into a record in the user's state folder, so that nothing
is left beside the outputs. There is a record for each command and its inputs, and it does not say
where the files are, so a project can move. Without its record, a file counts as the user's.
"""

import hashlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.tables.write import TABLE_ENDINGS, write_table
from dasuite.text import counted
from dasuite.tracking.location import FOLDER, Location

if TYPE_CHECKING:
    import pandas as pd


class WouldReplaceError(InputError):
    """An output exists, and only `force` may replace it."""


class OutputFolder:
    """The files that a command writes into one folder. Making one checks them, before any work.

    Parameters
    ----------
    folder : Path
        Where the files go. Other files in it are left alone.
    names : iterable of str
        The files that are known beforehand, relative to `folder`. The last run's are checked too,
        and any others once they are drafted, before a file is replaced.
    command : sequence of str or Path
        The command and what it reads. Two calls are the same command if these agree.
    inputs : iterable of Path
        Further files that must never be replaced.
    force : bool
        Replace files that the command did not write, or that have changed since.
    """

    def __init__(
        self,
        folder: Path,
        names: Iterable[str],
        command: Sequence[str | Path],
        inputs: Iterable[Path] = (),
        force: bool = False,
    ) -> None:
        self.folder, self._force = folder, force
        self._inputs = [*(part for part in command if isinstance(part, Path)), *inputs]
        self._records = {record: list(_runs(record)) for record in _records(command, folder)}
        histories = [runs for runs in self._records.values() if runs]
        self._written = {entry for runs in histories for run in runs for entry in run.items()}
        self._check({*names, *(name for runs in histories for name in runs[-1])})

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder. Once it is filled, its files replace those of the last run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".dasuite-", dir=self.folder) as scratch:
            yield (draft := Path(scratch))
            files = [file for file in sorted(draft.rglob("*")) if file.is_file()]
            digests = {file.relative_to(draft).as_posix(): _digest(file) for file in files}
            self._check(digests)
            # The record comes first, so that an interrupted command can be run again.
            for record, runs in self._records.items():
                if runs[-1:] != [digests]:
                    _append(record, digests)
            for name in digests:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(draft / name, self.folder / name)
        for name in {name for name, _ in self._written} - digests.keys():
            if self._is_unchanged(name):
                (self.folder / name).unlink()

    def _is_unchanged(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and not path.is_symlink() and (name, _digest(path)) in self._written

    def _check(self, names: Iterable[str]) -> None:
        inputs = {_inode(path) for path in self._inputs if os.path.isfile(path)}  # noqa: PTH113
        for name in sorted(names):
            path = self.folder / name
            _check_writable(path)
            if path.exists() and _inode(path) in inputs:
                raise InputError(
                    f"{path}: is an input, and is never replaced. Name another output."
                )
            if os.path.lexists(path) and not (self._force or self._is_unchanged(name)):
                raise WouldReplaceError(
                    f"{path}: exists, and is not as this command left it for these inputs. Name "
                    "another output, or use --force to replace it."
                )


class OutputFile:
    """One file under the rule of `OutputFolder`. A link is followed, and stays a link."""

    def __init__(
        self,
        path: str | Path,
        command: Sequence[str | Path],
        inputs: Iterable[Path] = (),
        force: bool = False,
    ) -> None:
        self.path = Path(path)
        _check_writable(self.path)
        file = Path(os.path.realpath(path)) if self.path.is_symlink() else self.path
        self._name = file.name
        self._output = OutputFolder(file.parent, [file.name], [*command, file.name], inputs, force)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path to write, with the ending that the user gave."""
        with self._output.writing() as draft:
            yield draft / self.path.name
            (draft / self.path.name).rename(draft / self._name)


class OutputTable(OutputFile):
    """A table of clips, as CSV, TSV or Parquet."""

    def __init__(
        self, path: str | Path, command: Sequence[str | Path], inputs: Iterable[Path], force: bool
    ) -> None:
        if Path(path).suffix.lower() not in TABLE_ENDINGS:
            raise InputError(f"{path}: the output must end in .csv, .tsv or .parquet.")
        super().__init__(path, command, inputs, force)

    def write(self, table: "pd.DataFrame", reporter: Reporter) -> None:
        with self.writing() as draft:
            write_table(table, draft)
        reporter.say(f"Wrote {counted(len(table), 'row')} to {self.path}.")


def recordings_at_risk(tables: Iterable[Path], force: bool) -> Iterator[Path]:
    """Yield the files that corpus tables name, if `force` is set and so might replace one."""
    for path in dict.fromkeys(tables) if force else ():
        from dasuite.corpora.recordings import named_files

        with suppress(InputError):  # A command that needs the table reports its faults itself.
            yield from named_files(path)


def _check_writable(path: Path) -> None:
    real, database = Path(os.path.realpath(path)), Location.current().database
    if (
        real.is_relative_to(Path(FOLDER).resolve())
        or any(parent.name == FOLDER and (parent / "mlflow.db").exists() for parent in real.parents)
        or (database and str(real) in [f"{database}{end}" for end in ("", "-wal", "-journal")])
    ):
        raise InputError(f"{path}: is in MLflow's store, which no output may touch. Name another.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a folder or a device. Name a file to write.")
    folder = next(filter(Path.exists, real.parents))
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: {folder} is not a folder that you can write to.")


def _records(command: Sequence[str | Path], folder: Path) -> Iterator[Path]:
    """Yield a record for each spelling of the inputs, which may move with the output or stay."""
    spellings = [
        [str(part.resolve()), os.path.relpath(part.resolve(), folder.resolve())]
        if isinstance(part, Path)
        else [part]
        for part in command
    ]
    for words in itertools.product(*spellings):
        key = hashlib.sha256(json.dumps(words).encode()).hexdigest()
        yield platformdirs.user_state_path("dasuite") / "outputs" / key


def _runs(record: Path) -> Iterator[dict[str, str]]:
    """Yield each earlier run's digests, by file name. A record has a line for each run."""
    with suppress(OSError):
        for line in record.read_bytes().splitlines():
            with suppress(ValueError):
                yield dict(json.loads(line))


def _append(record: Path, digests: dict[str, str]) -> None:
    # Without a home folder to write to, the command still works, and a second run needs `force`.
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        with record.open("a") as file:
            file.write(f"\n{json.dumps(digests)}")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
