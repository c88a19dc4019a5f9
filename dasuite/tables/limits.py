"""How large a table may be."""

from pathlib import Path

from dasuite.errors import InputError

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 4 * 2**30, 5_000_000, 100_000, 500_000_000


def check_size(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path}: exceeds the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or "
            f"{MAX_CELLS:,} cells."
        )


def memory_allowed(path: Path) -> int:
    """The bytes that a compressed or sparse file may expand to."""
    return 2**27 + 200 * path.stat().st_size


def check_expansion(path: Path, cells: int) -> None:
    """Refuse a file whose numbers would take far more memory than its size explains."""
    if 8 * cells > memory_allowed(path):
        raise InputError(
            f"{path}: expands to {cells:,} cells, which is beyond the limit for a file of this "
            "size. Keep fewer features, or save the table as Parquet."
        )
