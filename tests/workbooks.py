"""Small workbooks in each format. `cells` maps (row, column) from 0 to a value, and each of
`merged` is (first row, first column, last row, last column)."""

import struct
import zipfile
from pathlib import Path

import openpyxl
from openpyxl.worksheet.cell_range import CellRange


def write_workbook(name, cells, merged=()):
    {".xlsx": _xlsx, ".ods": _ods, ".xls": _xls}[Path(name).suffix](name, cells, merged)
    return Path(name)


def _xlsx(name, cells, merged):
    book = openpyxl.Workbook()
    for (row, column), value in cells.items():
        book.active.cell(row + 1, column + 1, value)
    for top, left, bottom, right in merged:
        # `merge_cells` would make an object for every covered cell.
        book.active.merged_cells.ranges.add(
            CellRange(None, left + 1, top + 1, right + 1, bottom + 1)
        )
    book.save(name)


def _ods(name, cells, merged):
    spans = {(top, left): (b - top + 1, r - left + 1) for top, left, b, r in merged}
    xml, next_row = "", 0
    for row in sorted({row for row, _ in cells}):
        if row > next_row:
            xml += f'<table:table-row table:number-rows-repeated="{row - next_row}">'
            xml += "<table:table-cell/></table:table-row>"
        xml, next_row, next_column = xml + "<table:table-row>", row + 1, 0
        for column in sorted(column for r, column in cells if r == row):
            if column > next_column:
                xml += f'<table:table-cell table:number-columns-repeated="{column - next_column}"/>'
            value, next_column = cells[row, column], column + 1
            kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
            rows, columns = spans.get((row, column), (1, 1))
            xml += (
                f'<table:table-cell office:value-type={kind} table:number-rows-spanned="{rows}" '
                f'table:number-columns-spanned="{columns}"><text:p>{value}</text:p>'
                "</table:table-cell>"
            )
        xml += "</table:table-row>"
    write_ods(name, xml)


def write_ods(name, *sheets):
    spaces = " ".join(
        f'xmlns:{part}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"'
        for part in ("office", "table", "text")
    )
    tables = "".join(
        f'<table:table table:name="S{number}">{rows}</table:table>'
        for number, rows in enumerate(sheets)
    )
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )


def _xls(name, cells, merged):
    """BIFF8 records, as the one stream of a compound file."""

    def record(kind, layout="", *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *values)

    def begin(part):
        return record(0x809, "HH12x", 0x600, part)

    def sheet_list(offset):
        return begin(5) + record(0x85, "IHBB1s", offset, 0, 1, 0, b"S") + record(0xA)

    stream = sheet_list(len(sheet_list(0))) + begin(0x10)
    height, width = (max(index) + 1 for index in zip(*cells, strict=True))
    stream += record(0x200, "2I3H", 0, height, 0, width, 0)
    for (row, column), value in sorted(cells.items()):
        if isinstance(value, str):
            stream += record(
                0x204, f"4HB{len(value)}s", row, column, 0, len(value), 0, value.encode()
            )
        else:
            stream += record(0x203, "3Hd", row, column, 0, value)
    for top, left, bottom, right in merged:
        stream += record(0xE5, "5H", 1, top, bottom, left, right)
    stream += record(0xA)
    sectors = max(8, -(-len(stream) // 512))
    free, end = -1, -2
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x9i109i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0, *[free] * 108
    )
    chain = struct.pack("<128i", -3, end, *range(3, sectors + 2), end, *[free] * (126 - sectors))

    def entry(title, kind, child, start, size):
        about = 2 * len(title) + 2, kind, 1, free, free, child, start, size
        return struct.pack("<64sHBB3i36xiQ", title.encode("utf-16-le"), *about)

    entries = entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, free, 2, 512 * sectors)
    body = entries.ljust(512, b"\0") + stream.ljust(512 * sectors, b"\0")
    Path(name).write_bytes(header + chain + body)
