"""The first visible sheet of an Excel or OpenDocument workbook, as its maker sees it."""

import csv
import io
import zipfile
import zlib
from collections.abc import Collection, Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from dasuite.errors import InputError
from dasuite.tables.extent import Block, cell_name, ods_blocks, xls_blocks, xlsx_blocks
from dasuite.tables.layout import SAMPLE_LINES, find_layout
from dasuite.tables.limits import memory_allowed

_MOST_UNPACKED_BYTES = 2**30
_BYTES_A_CELL = 32  # Calamine takes this much even for an empty cell.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError)


def workbook_as_tsv(path: Path, known: Collection[str]) -> str:
    """Convert the sheet, with its merged cells filled. `known` names mark the header row."""
    try:
        cells, merged = _first_sheet(path)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: not a readable workbook ({error}).") from error
    _fill_merged(path, cells, merged, known)
    return _tsv(cells)


def _tsv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _first_sheet(path: Path) -> tuple[np.ndarray, list[Block]]:
    """Return its cells as text, up to the last filled row and column, and its merged ranges."""
    marked, is_ods, is_zip = [], False, zipfile.is_zipfile(path)
    if is_zip:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise InputError(f"{path}: unpacks to over 1 GB, the limit. Save it as CSV.")
            if is_ods := "content.xml" in archive.namelist():
                marked = _measure(path, ods_blocks(archive))
    else:
        _measure(path, xls_blocks(path.read_bytes()))
    # Given an open file, calamine tells the format by its content and not by its ending.
    with path.open("rb") as file:
        book = load_workbook(file)
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    number = next((n for n, s in enumerate(book.sheets_metadata) if (s.typ, s.visible) == shown), 0)
    if is_zip and not is_ods:
        with zipfile.ZipFile(path) as archive:
            marked = _measure(path, xlsx_blocks(archive, number))
    merged = [block for block in marked if block.sheet == number]
    for block in (block for block in merged if block.uncomputed):
        raise InputError(
            f"{path}, cell {cell_name(block.bottom, block.right)}: holds a formula whose value was "
            "never computed. Open the workbook in a spreadsheet, recalculate it and save it."
        )
    sheet = book.get_sheet_by_index(number, load_merged_cells=not is_ods)
    if not is_ods:
        corners = sheet.merged_cell_ranges
        merged = [Block(*first, last[0] + 1, last[1] + 1) for first, last in corners]
    rows = sheet.to_python(skip_empty_area=False)
    cells = np.array([list(map(_as_text, row)) for row in rows], dtype=object, ndmin=2)
    height, width = (index.max(initial=-1) + 1 for index in np.nonzero(cells))
    return cells[:height, :width], merged


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif type(value) is date:
        value = datetime(value.year, value.month, value.day)
    return str(value).strip()


def _measure(path: Path, blocks: Iterable[Block]) -> list[Block]:
    """Refuse cells that need far more memory than the file's size explains.

    Returns what calamine does not report: uncomputed formulas, and the merged ranges of ODS.
    """
    most_bytes = memory_allowed(path)
    lowest: dict[int, Block] = {}
    rightmost: dict[int, Block] = {}
    marked, characters = [], 0
    for block in blocks:
        if block.merged or block.uncomputed:
            marked.append(block)
            continue
        if block.bottom >= lowest.get(block.sheet, block).bottom:
            lowest[block.sheet] = block
        if block.right >= rightmost.get(block.sheet, block).right:
            rightmost[block.sheet] = block
        characters += block.characters * (block.bottom - block.top) * (block.right - block.left)
        if characters > most_bytes:
            raise _too_large(path, [block], "its text is repeated over too many cells")
    areas = {sheet: lowest[sheet].bottom * rightmost[sheet].right for sheet in lowest}
    if _BYTES_A_CELL * sum(areas.values()) > most_bytes:
        sheet = max(areas, key=areas.__getitem__)
        cause = f"far from the other cells, which stretches the sheet to {areas[sheet]:,} cells"
        raise _too_large(path, [lowest[sheet], rightmost[sheet]], cause)
    return marked


def _too_large(path: Path, blocks: list[Block], cause: str) -> InputError:
    names = dict.fromkeys(cell_name(block.bottom, block.right) for block in blocks)
    sheet = f", sheet {blocks[0].sheet + 1}" if blocks[0].sheet else ""
    return InputError(
        f"{path}{sheet}, cell {' or '.join(names)}: {cause}. That is beyond the limit for a file "
        "of this size. Clear the cell, or save the table as CSV."
    )


def _fill_merged(
    path: Path, cells: np.ndarray, merged: list[Block], known: Collection[str]
) -> None:
    """Give every cell of a merged range below the header its value. A title stays one cell."""
    height, width = cells.shape
    blocks = [
        Block(top, left, min(bottom, height), min(right, width), len(cells[top, left]))
        for top, left, bottom, right, *_ in merged
        if top < min(bottom, height) and left < min(right, width)
    ]
    _measure(path, blocks)
    if sum((b.bottom - b.top) * (b.right - b.left) for b in blocks) > cells.size:
        raise InputError(f"{path}: not a readable workbook (its merged ranges overlap).")
    # The header is told from a title by its width, so ranges are filled only downwards to find it.
    sample = cells[:SAMPLE_LINES].copy()
    for block in blocks:
        sample[block.top : block.bottom, block.left] = cells[block.top, block.left]
    layout = find_layout([_tsv([row]) for row in sample], known)
    header = layout.rows_above if layout else height
    for top, left, bottom, right, *_ in sorted(blocks):
        if top > header:
            # A column without a name only widens its neighbour.
            named = left + np.flatnonzero(cells[header, left:right])
            cells[top:bottom, named] = cells[top, left]
        elif bottom > header:
            cells[header, left] = cells[top, left]
