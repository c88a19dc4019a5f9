"""Reading a table whose reserved columns bear the user's names, as `columns:` gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dasuite.errors import InputError
from dasuite.features.cues import cue_of
from dasuite.features.extractor import TRANSCRIPT
from dasuite.features.views import CLIP_COLUMNS, FILE_COLUMNS
from dasuite.tables.read import Table, read_table
from dasuite.text import find_name, name_key, unknown

META = "meta."


def reserved_columns() -> tuple[str, ...]:
    """This is a function because a view that the user registers may add a file column."""
    return (*CLIP_COLUMNS, *FILE_COLUMNS, TRANSCRIPT)


def is_meta(column: str) -> bool:
    return column.lower().startswith(META)


@dataclass(frozen=True)
class RenamedTable(Table):
    """A table whose reserved columns have dasuite's names. `headers` maps those to the file's."""

    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, columns: Mapping[str, str], strict: bool = True) -> "RenamedTable":
        """Read a table. Unless `strict`, it may lack a column that `columns` names."""

        def text_columns(header: list[str]) -> list[str]:
            renamed = _renaming(path, header, columns, strict)
            names = {column: renamed.get(column, column) for column in header}
            if any(name in FILE_COLUMNS for name in names.values()):
                return header
            return [c for c, name in names.items() if name in reserved_columns() or is_meta(name)]

        known = (*reserved_columns(), *map(name_key, columns.values()))
        table = read_table(path, known, text_columns)
        renamed = _renaming(path, list(table.cells.columns), columns, strict)
        headers = {name: find_name(old, columns.values()) or old for old, name in renamed.items()}
        return cls(path, table.cells.rename(columns=renamed), table.decimal, headers)

    def error(self, row: int, column: str, cause: str) -> InputError:
        return super().error(row, self.headers.get(column, column), cause)

    def find(self, asked: str) -> str:
        """The column that `where` means, by the file's name for it or by dasuite's."""
        names = {header: name for name, header in self.headers.items() if not is_meta(name)}
        names |= {name: name for name in self.cells if name not in names}
        if (found := _find(asked, list(names))) is None:
            raise InputError(f"{self.path}: `where` names an {_unknown(asked, list(names))}")
        return names[found]


def _renaming(
    path: Path, header: list[str], columns: Mapping[str, str], strict: bool
) -> dict[str, str]:
    """The new name of each column that gets one."""
    renamed: dict[str, str] = {}
    for name, asked in columns.items():
        column = _find(asked, header)
        if not strict and (column is None or name not in reserved_columns()):
            continue
        if name not in reserved_columns():
            cause = unknown("key", name, reserved_columns())
            if name_key(asked) in reserved_columns():
                cause = f"unknown key {name!r}. Did you mean `{name_key(asked)}: {name}`?"
            raise InputError(f"{path}: `columns` has an {cause}")
        if column is None:
            raise InputError(f"{path}: `columns` gives `{name}` an {_unknown(asked, header)}")
        if column in renamed:
            raise InputError(
                f"{path}: `columns` gives the column {asked!r} to both `{renamed[column]}` and "
                f"`{name}`. Keep one, or copy the column in the table."
            )
        renamed[column] = name
    # A column that only bears a reserved name is metadata, once another column has that role.
    for name in [name for name in renamed.values() if name in header and name not in renamed]:
        if (taken := find_name(META + name, header)) and taken not in renamed:
            raise InputError(
                f"{path}: with `{name}: {columns[name]}` under `columns`, the column {name!r} "
                f"becomes metadata, and clashes with {taken!r}. Rename one of them."
            )
        renamed[name] = META + name
    return renamed


def _find(asked: str, header: Sequence[str]) -> str | None:
    """`dasuite extract` writes the column `sex` as `meta.sex`, so either name finds it."""
    return find_name(asked, header) or find_name(META + asked, header)


def _unknown(asked: str, header: Sequence[str]) -> str:
    named = (name for name in header if not cue_of(name) and not name.startswith("Unnamed: "))
    return unknown("column", asked, (name.removeprefix(META) for name in named))
