"""A corpus table from a folder's file names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from dasuite.console import Reporter
from dasuite.corpora.roles import MEDIA_COLUMN, names_people
from dasuite.errors import InputError
from dasuite.features.views import FILE_COLUMNS
from dasuite.tables.encoding import open_text
from dasuite.text import counted, listing

_COLUMN_OF = MEDIA_COLUMN | {".arff": "opensmile", ".txt": "transcript"}
_PRECEDENCE = ("video", "audio", "openface", "opensmile", "transcript")
_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|[*?{}])")
_FIELD = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(?::([1-9]\d?))?\}")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
_MOST_TOKENS = 24


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """A regex for a path's end, in any case. `{name}` is a column, and `{name:2}` two letters."""
    pieces = _TOKEN.split(pattern.replace("\\", "/").removeprefix("./"))
    if len(pieces) // 2 > _MOST_TOKENS:
        raise InputError(f"The pattern exceeds the limit of {_MOST_TOKENS} fields and wildcards.")
    parts, seen = [], set()
    for index, piece in enumerate(pieces):
        if index % 2 == 0 or piece in _WILDCARDS:
            parts.append(_WILDCARDS[piece] if index % 2 else re.escape(piece))
            continue
        field = _FIELD.fullmatch(piece)
        if field is None or (name := field[1].lower()) in (*FILE_COLUMNS, "transcript"):
            raise InputError(
                f"In the pattern {pattern!r}, {piece!r} is not a field. Write one as {{label}}, or "
                "as {speaker:2} for two characters, with a name that no file column has."
            )
        length = f"{{{field[2]}}}" if field[2] else "+?"
        parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]{length})")
        seen.add(name)
    return re.compile(f"(?:.*?/)??{''.join(parts)}", re.IGNORECASE)


def scan_folder(
    folder: Path, pattern: str, also: Sequence[Path], home: Path
) -> tuple[pd.DataFrame, list[Path]]:
    """A row for each file that matches, with the files of the same name that go with it.

    Returns the table and the files that are in no row. The table's paths are relative to `home`,
    and its index is each clip's path inside `folder`.
    """
    files = {file: _column(file) for root in (folder, *also) for file in _walk(root)}
    return _table(files, folder, pattern, home)


def scan_recording(recording: Path) -> pd.DataFrame:
    """The one row of a recording, with the files of the same name beside it."""
    if not recording.is_file():
        raise InputError(f"{recording}: no such file.")
    beside = (file for file in recording.parent.iterdir() if file.stem == recording.stem)
    files = {file: _column(file) for file in beside if file.is_file()}
    files = {
        f: kind for f, kind in files.items() if f == recording or kind not in ("audio", "video")
    }
    return _table(files, recording.parent, "*", recording.parent)[0]


def _table(
    files: dict[Path, str | None], folder: Path, pattern: str, home: Path
) -> tuple[pd.DataFrame, list[Path]]:
    matcher = compile_pattern(pattern)
    inside = {f: f.relative_to(folder).as_posix() for f in files if f.is_relative_to(folder)}
    matches = {file: matcher.fullmatch(name) for file, name in inside.items() if files[file]}
    matched = {file: match.groupdict() for file, match in matches.items() if match}
    if not matched:
        examples = listing((name for file, name in inside.items() if files[file]), 3)
        cause = f"no recording matches {pattern!r}. Recordings there: {examples}"
        raise InputError(f"{folder}: {cause if matches else 'holds no recordings'}.")
    # A loose pattern also matches a clip's other files, which must not become clips too.
    leading = min((files[file] or "" for file in matched), key=_PRECEDENCE.index)
    stems = {file.stem.lower() for file in matched if files[file] == leading}
    clips = [
        file
        for file in matched
        if files[file] == leading or (files[file] == "audio" and file.stem.lower() not in stems)
    ]
    paired = _pair(clips, {file: column for file, column in files.items() if column})

    rows = []
    for clip in clips:
        row = {"id": clip.stem} | matched[clip]
        for column, file in paired[clip].items():
            is_text = column == "transcript"
            row[column] = _text(file) if is_text else Path(os.path.relpath(file, home)).as_posix()
        rows.append(row)
    table = pd.DataFrame(rows, [inside[clip] for clip in clips]).fillna("")
    if table["id"].duplicated().any():
        table["id"] = table.index
    used = {file for by_column in paired.values() for file in by_column.values()}
    return table, [file for file, column in files.items() if column and file not in used]


def _walk(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(n for n in folders if not n.startswith((".", "__")) and n != "mlruns")
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _column(file: Path) -> str | None:
    """The corpus table's column for a file. A CSV file is known by its header."""
    if file.suffix.lower() != ".csv":
        return _COLUMN_OF.get(file.suffix.lower())
    with file.open("rb") as content:
        header = content.read(400).lower()
    if b"timestamp" in header and b"success" in header:
        return "openface"
    return "opensmile" if re.search(b"frametime|_sma|@relation", header) else None


def _pair(clips: Sequence[Path], files: dict[Path, str]) -> dict[Path, dict[str, Path]]:
    """Find each clip's files by its name and, where names repeat, by the folders they share."""

    def nearest(path: Path, candidates: Sequence[Path]) -> Path | None:
        shared = [len(set(path.parent.parts) & set(each.parent.parts)) for each in candidates]
        return candidates[shared.index(max(shared))] if shared.count(max(shared)) == 1 else None

    paired = {clip: {files[clip]: clip} for clip in clips}
    owners: dict[str, list[Path]] = defaultdict(list)
    companions: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file, column in files.items():
        stem = file.stem.lower()
        (owners[stem] if file in paired else companions[stem, column]).append(file)
    for (stem, column), candidates in companions.items():
        for clip in owners[stem]:
            if (match := nearest(clip, candidates)) and nearest(match, owners[stem]) == clip:
                paired[clip].setdefault(column, match)
    return paired


def _text(file: Path) -> str:
    with open_text(file) as text:
        return " ".join(text.read().split())


def report_scan(table: pd.DataFrame, unused: Sequence[Path], reporter: Reporter) -> None:
    """Say what the table holds, and what it lacks."""
    if "label" in table:
        counts = table["label"].replace("", "none").value_counts().sort_index()
        reporter.say(f"Labels: {listing(f'{label} ({n})' for label, n in counts.items())}.")
    for column in table.columns.intersection([*FILE_COLUMNS, "transcript"]):
        if len(without := table["id"][table[column] == ""]):
            reporter.say(
                f"{counted(len(without), 'clip')} with no {column}: {listing(without, 5)}."
            )
    if unused:
        reporter.say(
            f"{counted(len(unused), 'file')} matched neither the pattern nor one clip's name: "
            f"{listing(unused, 5)}."
        )
    if not any(map(names_people, table)):
        reporter.say(
            "The pattern has no {speaker}. Add a `speaker` column, or --join a sheet that has one, "
            "if anyone is in several clips. Otherwise a model can score well by recognising them."
        )
