"""Telling a file's format by its first bytes or, failing that, by its ending."""

import re
import zipfile
from pathlib import Path

from dasuite.errors import InputError

_HEAD_BYTES = 2**16
_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:\s*+[%#][^\n\r]*+)*+\s*+"
# Text has hardly any of these control characters, unless it is UTF-16.
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff)(?:[^\0-\6]*+[\0-\6]){4}")

# Each format has its name, how its files begin, and their usual endings.
_READ = [
    ("Parquet", rb"PAR1.{0,9}[\0-\x08\x15]", "parquet pq"),
    ("MATLAB", rb"MATLAB \d\.\d MAT-file", "mat"),
    ("NumPy", rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}?\.npy", "npy npz"),
    ("workbook", rb"\xd0\xcf\x11\xe0", "xlsx xlsm xls ods"),
    ("ARFF", _COMMENTS + rb"(?i:@relation|@attribute)\s", "arff"),
    # Rows of zeros hold only their label.
    ("svmlight", _COMMENTS + rb"(?:[-+\d.,;e]++\s++)++(?:qid|\d++):[-+\d.e]++\s", "svm svmlight"),
]
_REFUSED = [
    ("a Python pickle, which could run code", rb"\x80[\x02-\x05]", "pkl pickle joblib"),
    ("a PyTorch file", None, "pt pth"),
    ("an HDF5 file", rb"\x89HDF", "h5 hdf hdf5"),
    ("a Feather or Arrow file", rb"ARROW1\0|FEA1\0", "feather arrow"),
    ("an R data file", rb"RD[XA][23]\n", "rds rda rdata"),
    ("an SPSS file", rb"\$FL[23]", "sav zsav por"),
    ("a Stata file", rb"<stata_dta>", "dta"),
    ("a SAS file", rb"HEADER RECORD\*|\0{12}\xc2\xea\x81\x60", "sas7bdat xpt"),
    ("an SQLite database", rb"SQLite format 3", "sqlite sqlite3"),
    ("a binary Excel workbook", None, "xlsb"),
    ("an Apple Numbers file", None, "numbers"),
    ("a Word file", None, "doc docx"),
    ("a PDF file", rb"%PDF-", "pdf"),
    ("a JSON file", rb'\s*+\{\s*+"|\s*+\[\s*+[\[{]', "json jsonl ndjson"),
    ("a YAML file", None, "yaml yml"),
    ("an HTML or XML file", rb"(?:\xef\xbb\xbf)?\s*+<(?i:\?xml|!doctype|html|table)", "html xml"),
    ("an HTK file", None, "htk"),
    ("a recording", rb"RIFF.{4}(?:WAVE|AVI )|fLaC|OggS|ID3[\2-\4]|.{4}ftyp", "wav flac mp3 mp4"),
    ("a gzip archive", rb"\x1f\x8b", "gz tgz"),
    ("a bzip2 archive", rb"BZh\d1AY", "bz2"),
    ("an xz archive", rb"\xfd7zXZ", "xz"),
    ("a Zstandard archive", rb"\x28\xb5\x2f\xfd", "zst"),
    ("a ZIP archive", rb"PK\x03\x04", "zip"),
    ("a Git LFS pointer, and not the data", rb"version https://git-lfs", ""),
]


def format_of(path: Path) -> str:
    """Return the name of a format that we read, which is "delimited" for CSV and its kin.

    Tools give their files any ending: openSMILE writes ARFF into `x.csv`.
    """
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    formats, ending = _READ + _REFUSED, path.suffix.lower()[1:]
    by_content = [name for name, start, _ in formats if start and re.match(start, head, re.DOTALL)]
    by_ending = [name for name, _, endings in formats if ending in endings.split()]
    if by_content == ["a ZIP archive"] and _is_workbook(path):
        return "workbook"
    # Many formats are an archive or a compound file inside, so there the ending says more.
    is_container = by_content and by_content[0].endswith(("archive", "workbook"))
    if is_container and by_ending and by_ending[0] not in ("ARFF", "svmlight", "Parquet"):
        by_content = []
    name = next(iter(by_content + by_ending), "delimited")
    if name == "delimited" and _BINARY.match(head[:1024]):
        name = "a binary file, or UTF-16 without its byte-order mark"
    if name not in ("delimited", *(known for known, _, _ in _READ)):
        raise InputError(
            f"{path}: is {name}. dasuite reads tables as CSV, TSV, Excel, OpenDocument, Parquet, "
            "ARFF, MATLAB, NumPy or svmlight files. "
            + ("Unpack it." if name.endswith("archive") else "Give it one of these.")
        )
    return name


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return bool({"xl/workbook.xml", "content.xml"} & set(archive.namelist()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
