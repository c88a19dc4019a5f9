"""Clip features on disk, keyed by the recording's content and the settings."""

import functools
import hashlib
import io
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs

from dasuite.config.extraction import Extraction
from dasuite.features.clip import ClipFeatures
from dasuite.features.frames import Recording
from dasuite.features.kinds import KINDS
from dasuite.memo import fingerprint

REVISION = 1  # raise it with any change to what extraction computes


def cache_folder() -> Path:
    """Private to its user, since it holds faces."""
    folder = Path(os.environ.get("DASUITE_CACHE") or platformdirs.user_cache_path("dasuite"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


_version = functools.cache(version)


@contextmanager
def open_cache() -> Iterator["FeatureCache"]:
    path = cache_folder() / "features.db"
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            yield FeatureCache(db)
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}. DASUITE_CACHE names another folder for it.") from error


class FeatureCache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._db.executescript("""
            PRAGMA journal_mode = wal;
            PRAGMA synchronous = normal;
            CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, digest TEXT);
            CREATE TABLE IF NOT EXISTS clips (
                key TEXT PRIMARY KEY, lacking TEXT, vector BLOB, sequences BLOB
            );
        """)

    def key(self, recording: Recording, settings: Extraction) -> str:
        kind = KINDS[recording.kind]
        versions = [_version(package) for package in (*kind.packages, "tsfresh")]
        files = [recording.path]
        if recording.kind == "text":
            from dasuite.features.text import encoder

            files = list(encoder(settings.text_model).files)
        asked = [getattr(settings, name) for name in kind.depends_on]
        content = [self._digest(file) for file in files]
        return fingerprint(REVISION, versions, content, replace(recording, path=Path()), asked)

    def get(self, key: str) -> ClipFeatures | None:
        row = self._db.execute("SELECT lacking, vector FROM clips WHERE key = ?", [key]).fetchone()
        return ClipFeatures(np.frombuffer(row[1], "<f8"), json.loads(row[0])) if row else None

    def sequences(self, key: str) -> dict[str, np.ndarray]:
        [packed] = self._db.execute("SELECT sequences FROM clips WHERE key = ?", [key]).fetchone()
        return dict(np.load(io.BytesIO(packed), allow_pickle=False))

    def put(self, key: str, clip: ClipFeatures) -> None:
        row = key, json.dumps(clip.lacking), clip.values.astype("<f8").tobytes(), clip.sequences
        self._db.execute("REPLACE INTO clips VALUES (?, ?, ?, ?)", row)

    def _digest(self, path: Path) -> str:
        """The file's hash. Hours of video are read again only when the file has been touched."""
        stat = path.stat()
        entry = [str(path), f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"]
        query = "SELECT digest FROM files WHERE path = ? AND stamp = ?"
        if row := self._db.execute(query, entry).fetchone():
            return row[0]
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", [*entry, digest])
        return digest
