"""The files of a pretrained model, in a folder or on Hugging Face."""

import functools
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dasuite.digests import fingerprint
from dasuite.errors import InputError


def quiet_hub() -> None:
    """Hugging Face's client reads these when it is imported."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@contextmanager
def asking_hub(kind: str, name: str, revision: str | None) -> Iterator[None]:
    """Explain a failure to get the "speech" or "text" model of this name."""
    try:
        yield
    except Exception as error:  # The client lets its HTTP library's own errors through.
        cause = str(error).strip().partition("\n")[0]
        at = f" at the revision {revision}" if revision else ""
        raise InputError(
            f"The {kind} model {name!r} is no folder, and could not be had from Hugging Face{at}. "
            f"Check its spelling, and the connection. The cause given: {cause}"
        ) from error


def folder_revision(kind: str, name: str, files: Iterable[Path], pinned: str | None) -> str:
    """The digest of a model's files, which must be the `pinned` one if there is any."""
    found = fingerprint([_file_digest(file, file.stat().st_ctime_ns) for file in files])
    if pinned not in (None, found):
        raise InputError(
            f"The {kind} model in {name} has changed: `{kind}_revision` is {pinned}, and its "
            f"files now give {found}. Restore them, or extract and sweep again with these."
        )
    return found


@functools.cache
def _file_digest(path: Path, changed_at: int) -> str:
    """The time is an argument so that a file is read again once it has been touched."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path, expected: type = dict) -> Any:
    try:
        if not isinstance(content := json.loads(path.read_bytes()), expected):
            raise ValueError(f"it holds no {expected.__name__}")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as part of a model: {error}") from error
    return content
