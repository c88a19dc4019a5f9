"""Where a workbook's cells lie, read from the file without expanding them.

Calamine sets memory aside for every cell up to the furthest one, and ends the whole process where
there is too little. So a sheet is measured before calamine sees it.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00..\0\0(..[\0\1])\0.\0(.[\0\1])\0\0", re.DOTALL)


class Block(NamedTuple):
    """A rectangle of cells that hold one value. Rows and columns count from 0, as in a slice."""

    top: int
    left: int
    bottom: int
    right: int
    characters: int = 0
    sheet: int = 0
    merged: bool = False
    uncomputed: bool = False


def xlsx_blocks(archive: ZipFile, sheet: int) -> Iterator[Block]:
    """Yield the outermost cells of the one sheet that is loaded, its shared texts and formulas."""
    sheets = [_attributes(sheet)["id"] for sheet in _elements(archive, "workbook.xml", "sheet")]
    links = _elements(archive, "workbook.xml.rels", "Relationship")
    part = {link.get("Id"): link.attrib["Target"] for link in links}[sheets[sheet]]
    strings = _elements(archive, "sharedStrings.xml", "si")
    lengths = [len("".join(string.itertext())) for string in strings]
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them on loading.
    settings = _elements(archive, "workbook.xml", "calcPr")
    is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
    number = height = width = 0
    for row in _elements(archive, part.lstrip("./"), "row"):
        number, right = int(row.get("r", number + 1)), 0
        for cell in row:
            # A cell without an address follows the one before it.
            address = cell.get("r", "")
            letters = address.rstrip("0123456789")
            right = _column_number(letters) or right + 1
            if len(cell):
                bottom = int(address[len(letters) :] or number)
                if _local_name(cell[0].tag) == "f":
                    value = cell.findtext("{*}v") or cell.get("t") in ("str", "inlineStr")
                    if not value or (is_stale and value == "0"):
                        yield Block(bottom - 1, right - 1, bottom, right, 0, sheet, uncomputed=True)
                shared = cell[-1].text if cell.get("t") == "s" else None
                if shared or bottom > height or right > width:
                    height, width = max(height, bottom), max(width, right)
                    characters = lengths[int(shared)] if shared else 0
                    yield Block(bottom - 1, right - 1, bottom, right, characters, sheet)


def xls_blocks(content: bytes) -> Iterator[Block]:
    """Yield the last cell of every sheet, as its DIMENSIONS record declares it."""
    for sheet, (rows, columns) in enumerate(_DIMENSIONS.findall(content)):
        bottom, right = int.from_bytes(rows, "little"), int.from_bytes(columns, "little")
        yield Block(bottom - 1, right - 1, bottom, right, 0, sheet)


def ods_blocks(archive: ZipFile) -> Iterator[Block]:
    """Yield the filled cells and merged ranges of every sheet, since calamine loads them all."""
    sheet = bottom = 0
    for row in _elements(archive, "content.xml", "table-row", "table"):
        if _local_name(row.tag) == "table":
            sheet, bottom = sheet + 1, 0
            continue
        top, right = bottom, 0
        bottom += _count(row, "number-rows-repeated")
        for cell in row:
            left, right = right, right + _count(cell, "number-columns-repeated")
            attributes = _attributes(cell)
            if any("value" in name or name == "formula" for name in attributes):
                spaces = sum(_count(run, "c") for run in cell.iterfind(".//{*}s"))
                text = "".join([*cell.itertext(), attributes.get("string-value", "")])
                characters = spaces + len(text) + len(attributes.get("formula", ""))
                yield Block(top, left, bottom, right, characters, sheet)
            if "formula" in attributes and "value-type" not in attributes and not len(cell):
                yield Block(top, left, bottom, right, 0, sheet, uncomputed=True)
            rows, columns = (_count(cell, f"number-{way}-spanned") for way in ("rows", "columns"))
            if rows * columns > 1:
                yield Block(top, left, bottom + rows - 1, left + columns, 0, sheet, merged=True)


def cell_name(row: int, column: int) -> str:
    """Return the address, such as `AB12`, of a row and a column that count from 1."""
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


@functools.lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    digits = (ord(letter) - ord("A") + 1 for letter in letters[:8].upper())
    return functools.reduce(lambda number, digit: 26 * number + digit, digits, 0)


def _elements(archive: ZipFile, part: str, *tags: str) -> Iterator[Element]:
    """Yield the elements with these tags, one at a time, from files whose names end in `part`."""
    for name in archive.namelist():
        if name.replace("\\", "/").lower().endswith(part.lower()):
            with archive.open(name) as file:
                for _, element in iterparse(file):
                    if _local_name(element.tag) in tags:
                        yield element
                        element.clear()


@functools.lru_cache(maxsize=256)
def _local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local_name(name): value for name, value in element.items()}


def _count(element: Element, attribute: str) -> int:
    return max(1, int(_attributes(element).get(attribute, 1)))
