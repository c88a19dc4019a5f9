"""Writing tables and files so that text stays text and a failure loses nothing."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"'*(?![-+]?\d+(\.\d+)?$)[=+\-@\t\r]")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
TABLE_ENDINGS = (*_SEPARATORS, ".parquet")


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which replaces `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    if separator := _SEPARATORS.get(path.suffix.lower()):
        path.write_bytes(frame_text(frame, separator).encode())
    else:
        frame.to_parquet(path, index=False)
