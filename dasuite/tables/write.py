"""Writing tables and files so that text stays text and a failure loses nothing."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dasuite.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"'*(?![-+]?\d+(\.\d+)?$)[=+\-@\t\r]")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[Any]], separator: str = ",") -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(map(guard, row) for row in rows)
    return buffer.getvalue()


def frame_text(frame: "pd.DataFrame", separator: str = ",") -> str:
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return csv_text([list(frame.columns), *cells], separator)


def check_output(path: Path, inputs: Iterable[Path], table: bool = False) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if table and path.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"{path}: the output must end in .csv, .tsv or .parquet.")
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file to write.")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path}: is an input, and would be overwritten. Name another output.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    if separator := _SEPARATORS.get(path.suffix.lower()):
        write_text(path, frame_text(frame, separator))
    else:
        with replacing(path) as draft:
            frame.to_parquet(draft, index=False)
