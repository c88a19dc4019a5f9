"""Finding a delimited file's separator, header row and decimal mark from its first lines."""

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dasuite.text import name_key

SEPARATORS = ",;\t|"
SAMPLE_LINES = 40

_POINT_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Layout:
    separator: str
    rows_above: int
    header: list[str]
    decimal: str


class _Fit(NamedTuple):
    """How well a separator and a header row fit the lines. Earlier fields weigh more."""

    has_known_name: bool
    rows_fit_header: bool
    earliness: int
    width: int


def find_layout(lines: Sequence[str], known: Collection[str]) -> Layout | None:
    """Return the layout, or None for lines without text. `known` names mark the header row."""
    best: tuple[_Fit, str, list[list[str]]] | None = None
    text = "".join(lines)
    for separator in [mark for mark in SEPARATORS if mark in text] or SEPARATORS[0]:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        fit = _find_header(rows, known)
        if fit and (best is None or fit > best[0]):
            best = fit, separator, rows
    if best is None:
        return None
    fit, separator, rows = best
    above = -fit.earliness
    header = [name.strip() for name in rows[above]]
    return Layout(separator, above, header, _decimal_mark(rows[above + 1 :], separator))


def _find_header(rows: list[list[str]], known: Collection[str]) -> _Fit | None:
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled):
        return None
    # A title fills a cell or two of its row, and a header about as many as the data do.
    median = sorted(count for count in filled if count)[sum(map(bool, filled)) // 2]
    wide = [
        index
        for index, (row, count) in enumerate(zip(rows, filled, strict=True))
        if count > median / 2 or _heads_an_index(row, count, median)
    ]
    named = next((i for i in wide if any(name_key(cell) in known for cell in rows[i])), None)
    index = wide[0] if named is None else named
    width = len(rows[index])
    below = [len(row) for row in rows[index + 1 :] if any(row)]
    fits = width > 1 and below.count(width) >= 0.8 * len(below)
    return _Fit(named is not None, fits, -index, width)


def _heads_an_index(row: list[str], filled: int, width: int) -> bool:
    """Whether a row is blank only in its first cell or two, as above an index that pandas saved."""
    blanks = width - filled
    return filled > 0 and blanks <= 2 and sum(bool(c.strip()) for c in row[blanks:width]) == filled


def _decimal_mark(rows: list[list[str]], separator: str) -> str:
    with_comma = (cell.strip() for row in rows for cell in row if "," in cell)
    commas = list(filter(_COMMA_DECIMAL.fullmatch, with_comma))
    # A number such as 1,234 can be read in two ways, so it is later refused rather than guessed.
    if not commas or (separator != ";" and all(map(_THOUSANDS.fullmatch, commas))):
        return "."
    points = sum(1 for row in rows for cell in row if _POINT_DECIMAL.fullmatch(cell.strip()))
    return "," if len(commas) > points else "."
