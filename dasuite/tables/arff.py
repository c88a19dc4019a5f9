"""Reading openSMILE's ARFF files. SciPy's reader refuses their names, and words in `class`."""

import csv
import re
from pathlib import Path

from dasuite.errors import InputError
from dasuite.tables.write import csv_text

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.IGNORECASE)


def arff_as_tsv(path: Path) -> str:
    """Convert the file, with `class` renamed to `label` and each row kept on its line."""
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    start = next((n for n, line in enumerate(lines, 1) if line.lower() == "@data"), None)
    fields = filter(None, map(_ATTRIBUTE.match, lines[:start]))
    names = ["".join(filter(None, field.groups())) for field in fields]
    if start is None or not names:
        raise InputError(f"{path}: an ARFF file needs @attribute lines and then @data.")
    header = ["label" if name.lower() == "class" else name for name in names]
    body = ("" if line.startswith("%") else line for line in lines[start:])
    rows = [
        ["" if cell == "?" else cell for cell in row]
        for row in csv.reader(body, quotechar="'", skipinitialspace=True)
    ]
    return csv_text([header, *[[]] * (start - 1)], "\t") + "\n".join(map("\t".join, rows))
