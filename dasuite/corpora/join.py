"""Adding a sheet of labels or speakers to the table that a scan made."""

import os
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from dasuite.console import Reporter
from dasuite.corpora.headers import reserved_columns
from dasuite.corpora.roles import MEDIA_COLUMN, names_people
from dasuite.errors import InputError
from dasuite.features.views import FILE_COLUMNS
from dasuite.tables.read import Table, read_table
from dasuite.text import counted, listing, name_key

_NAMES_A_FILE = re.compile(r"file|name|path|clip|record|audio|video|\bid\b", re.IGNORECASE)

# For each key, the rows of the scanned table that it names.
_Lookup = dict[str, set[int]]


def join_sheet(clips: pd.DataFrame, path: Path, home: Path, reporter: Reporter) -> pd.DataFrame:
    """Add the sheet's columns to the clips, whose paths are relative to `home`."""
    sheet = read_table(path, (*reserved_columns(), *map(name_key, clips)), lambda names: names)
    cells = pd.DataFrame({name: sheet.text(name) for name in sheet.cells})
    if sheet.row_names is not None and "index" not in cells:
        cells.insert(0, "index", sheet.row_names)
    key, named = _find_key(path, cells, clips, home)
    added = cells.drop(columns=[key, *FILE_COLUMNS], errors="ignore")

    rows = pd.Series(0, clips.index)  # A sheet's rows count from 1.
    for row, found in named.items():
        if len(found) > 1 and not _field(clips, key):
            names = listing(clips["id"][sorted(found)], 3)
            raise sheet.error(row, key, f"{cells[key][row]!r} fits {names}. Add its folder.")
        for first in set(rows[sorted(found)]) - {0}:
            if not added.loc[first].equals(added.loc[row]):
                raise sheet.error(
                    row,
                    key,
                    f"{cells[key][row]!r} is also in row {first}, with other values. A sheet of "
                    "segments needs no scan: use it as the corpus table.",
                )
        rows[sorted(found)] = row

    without, spare = clips["id"][rows == 0], cells[key][named.map(len) == 0]
    reporter.say(f"Joined {path} by its column {key!r}.")
    if len(without):
        reporter.say(f"{counted(len(without), 'clip')} not in {path}: {listing(without, 5)}.")
    if len(spare):
        reporter.say(f"{counted(len(spare), 'row')} of {path} with no clip: {listing(spare, 5)}.")
    return _with_columns(clips, added.reindex(rows).fillna("").set_axis(clips.index), rows, sheet)


def _find_key(
    path: Path, cells: pd.DataFrame, clips: pd.DataFrame, home: Path
) -> tuple[str, pd.Series]:
    """The column with most values that name clips, and the clips that each of its rows names.

    A column that is named after a field of the pattern holds that field, and any other file names.
    """
    by_file, named, fit = _by_file(clips, home), {}, {}
    for name, column in cells.items():
        field = _field(clips, name)
        lookup = _by_value(clips[field]) if field else by_file
        keys = column.map(_key if field else lambda cell: _file_key(cell, by_file))
        named[name] = pd.Series([lookup.get(key, set()) for key in keys], cells.index)
        # A column of small numbers may match files that are numbered, so its name decides a tie.
        fit[name] = len(lookup.keys() & set(keys)), bool(field or _NAMES_A_FILE.search(name))
    best = max(fit, key=fit.__getitem__)
    matches, is_named_so = fit[best]
    if not matches:
        raise InputError(
            f"{path}: no column holds the recordings' names, such as {listing(clips['id'][:3])}, "
            "or is named after a field of the pattern and holds its values."
        )
    if not is_named_so and len(tied := [name for name in fit if fit[name] == fit[best]]) > 1:
        raise InputError(f"{path}: any of {listing(tied)} could name the files. Call one `file`.")
    return best, named[best]


def _with_columns(
    clips: pd.DataFrame, added: pd.DataFrame, rows: pd.Series, sheet: Table
) -> pd.DataFrame:
    """A column that both have must agree, except that the sheet's ids replace the file names."""
    joined = clips.copy()
    for name, values in added.items():
        if name == "id":
            # An id that several clips share, such as a speaker's, is no clip's id.
            name = "meta.id" if values[values != ""].duplicated().any() else name
        elif name in clips:
            differs = (values != "") & (values.map(_key) != clips[name].map(_key))
            for clip in clips.index[differs & (clips[name] != "")]:
                raise sheet.error(
                    rows[clip],
                    name,
                    f"says {values[clip]!r}, and {clips['id'][clip]} already has "
                    f"{clips[name][clip]!r}. Correct one, or put * for that field in the pattern.",
                )
        joined[name] = values.mask(values == "", clips.get(name, ""))
    return joined


def _field(clips: pd.DataFrame, column: str) -> str | None:
    """The column of the clips that a sheet's column stands for, unless that one names files."""
    fields = {name_key(name): name for name in clips if name not in ("id", *FILE_COLUMNS)}
    person = next(filter(names_people, clips), None) if names_people(column) else None
    return fields.get(name_key(column), person)


def _key(name: str) -> str:
    """A spreadsheet turns `007` into 7."""
    key = name_key(name)
    return key.lstrip("0") or "0" if key.isdecimal() else key


def _by_value(cells: pd.Series) -> _Lookup:
    return {key: set(rows) for key, rows in cells.groupby(cells.map(_key)).groups.items() if key}


def _by_file(clips: pd.DataFrame, home: Path) -> _Lookup:
    lookup = defaultdict(set)
    for _, files in clips.filter(FILE_COLUMNS).items():
        for clip, file in files[files != ""].items():
            whole = Path(os.path.normpath(home / file)).with_suffix("").as_posix()
            for tail in _tails(whole):
                lookup[tail].add(clip)
    return dict(lookup)


def _file_key(cell: str, by_file: _Lookup) -> str:
    """The longest end of a path that a clip has, since a sheet may come from another machine."""
    stem, dot, ending = cell.replace("\\", "/").rpartition(".")
    name = stem if f".{ending.lower()}" in (*MEDIA_COLUMN, ".csv", ".arff") else stem + dot + ending
    return next((tail for tail in _tails(name) if tail in by_file), "")


def _tails(path: str) -> list[str]:
    parts = [_key(part) for part in path.split("/") if part]
    return ["/".join(parts[start:]) for start in range(len(parts))]
