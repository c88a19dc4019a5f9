"""Clip features on disk, keyed by the recording's content and the settings."""

import functools
import hashlib
import json
import os
import sqlite3
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs

from dasuite.config.extraction import Extraction
from dasuite.features.clip import ClipFeatures
from dasuite.features.frames import Recording
from dasuite.memo import fingerprint

REVISION = 1  # raise it with any change to what extraction computes


def cache_folder() -> Path:
    return Path(os.environ.get("DASUITE_CACHE") or platformdirs.user_cache_path("dasuite"))


@functools.cache
def _tool_versions() -> list[str]:
    return [version(package) for package in ("av", "opensmile", "tsfresh")]


class FeatureCache:
    def __init__(self) -> None:
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / "features.db", timeout=60, isolation_level=None)
        self._db.executescript("""
            PRAGMA journal_mode = wal;
            PRAGMA synchronous = normal;
            CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, digest TEXT);
            CREATE TABLE IF NOT EXISTS clips (key TEXT PRIMARY KEY, about TEXT, vector BLOB);
        """)

    def close(self) -> None:
        self._db.close()

    def key(self, recording: Recording, settings: Extraction) -> str:
        rate = settings.face_rate if recording.modality == "visual" else None
        part = recording.modality, recording.start, recording.end
        content = self._digest(recording.path)
        return fingerprint(REVISION, _tool_versions(), content, part, settings.calculators, rate)

    def get(self, key: str) -> ClipFeatures | None:
        row = self._db.execute("SELECT about, vector FROM clips WHERE key = ?", [key]).fetchone()
        if row is None:
            return None
        attributes, lacking = json.loads(row[0])
        return ClipFeatures(attributes, np.frombuffer(row[1], "<f8"), lacking)

    def put(self, key: str, clip: ClipFeatures) -> None:
        about = json.dumps([clip.attributes, clip.lacking])
        vector = clip.values.astype("<f8").tobytes()
        self._db.execute("REPLACE INTO clips VALUES (?, ?, ?)", [key, about, vector])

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
