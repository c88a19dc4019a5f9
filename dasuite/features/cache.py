"""Clip features on disk, keyed by the recording's content and the settings."""

import functools
import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features.clip import ClipFeatures
from dasuite.features.extractor import TRANSCRIPT, Extractor, Recording

REVISION = 3  # Raise it with a change to what all views share, such as decoding or attributes.

_SCHEMA = """
    PRAGMA journal_mode = wal;
    PRAGMA synchronous = normal;
    CREATE TABLE IF NOT EXISTS digests (path TEXT PRIMARY KEY, digest BLOB);
    CREATE TABLE IF NOT EXISTS clips (
        key TEXT PRIMARY KEY, lacking BLOB, vector BLOB, sequences BLOB
    );
"""
_NOT_DAMAGE = tuple(
    f"SQLITE_{cause}" for cause in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "TOOBIG")
)


def cache_folder() -> Path:
    """Return the cache's folder. Only its owner can read it, since it holds faces."""
    folder = Path(os.environ.get("DASUITE_CACHE") or platformdirs.user_cache_path("dasuite"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


_version = functools.cache(version)


class FeatureCache:
    """An SQLite file of clip features. An entry that fails its checksum counts as absent."""

    def __init__(self) -> None:
        self._path = cache_folder() / "features.db"
        self._db: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None

    def keys(self, recordings: Iterable[Recording], settings: Extraction) -> dict[Recording, str]:
        """Return, for each recording, a hash of everything that its features depend on."""
        keys, view_keys = {}, {}
        for recording in recordings:
            if (view := recording.extractor.name) not in view_keys:
                view_keys[view] = self._view_key(recording.extractor, settings)
            keys[recording] = self._hash(
                view=view_keys[view],
                file=None if recording.column == TRANSCRIPT else recording.path,
                span=[recording.start, recording.end],
                column=recording.column,
                text=[recording.text, recording.sound] if recording.sound else recording.text,
            )
        return keys

    def get(self, key: str, with_sequences: bool = False) -> ClipFeatures | None:
        """Return the stored clip, or None if it is absent or damaged. Sequences can be large."""
        columns = "lacking, vector, sequences" if with_sequences else "lacking, vector"
        row = self._execute(f"SELECT {columns} FROM clips WHERE key = ?", key)
        parts = [part for stored in row or () if (part := _verified(key, stored)) is not None]
        if not row or len(parts) < len(row):
            return None
        lacking, vector, *sequences = parts
        return ClipFeatures(np.frombuffer(vector, "<f8"), json.loads(lacking), b"".join(sequences))

    def put(self, key: str, clip: ClipFeatures) -> None:
        lacking, vector = json.dumps(clip.lacking).encode(), clip.values.astype("<f8").tobytes()
        row = [_checksum(key, part) + part for part in (lacking, vector, clip.sequences)]
        self._execute("REPLACE INTO clips VALUES (?, ?, ?, ?)", key, *row)

    def _view_key(self, extractor: Extractor, settings: Extraction) -> str:
        try:
            return self._hash(
                format=REVISION,
                view=extractor.name,
                revision=extractor.revision,
                packages={package: _version(package) for package in extractor.packages},
                features=list(extractor.feature_names(settings)),
                settings=None if extractor.revision is None else extractor.cache_key(settings),
            )
        except TypeError as error:
            raise InputError(f"The view {extractor.name!r}: {error}") from error

    def _hash(self, **fields: Any) -> str:
        return hashlib.sha256(json.dumps(fields, default=self._digest).encode()).hexdigest()[:32]

    def _digest(self, path: object) -> str:
        """Hash a file. The hash is kept, so that a video is read again only if it has changed."""
        if not isinstance(path, Path):
            raise TypeError(f"`cache_key` must give JSON data or paths, not {type(path).__name__}.")
        stat = path.stat()
        stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        row = self._execute("SELECT digest FROM digests WHERE path = ?", str(path))
        if row and (digest := _verified(stamp, row[0])):
            return digest.hex()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        stored = _checksum(stamp, digest) + digest
        self._execute("REPLACE INTO digests VALUES (?, ?)", str(path), stored)
        return digest.hex()

    def _execute(self, statement: str, *values: str | bytes, retry: bool = True) -> Any:
        """Return the statement's first row. A database that is damaged is started afresh."""
        try:
            if self._db is None:
                self._db = sqlite3.connect(self._path, timeout=60, isolation_level=None)
                self._db.text_factory = bytes
                self._db.executescript(_SCHEMA)
            return self._db.execute(statement, values).fetchone()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not retry or getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                remedy = "DASUITE_CACHE names another folder for it."
                raise OSError(f"{self._path}: {error}. {remedy}") from error
        self.close()
        for ending in ("-wal", "-shm", ""):
            Path(f"{self._path}{ending}").unlink(missing_ok=True)
        return self._execute(statement, *values, retry=False)


def _checksum(key: str, content: bytes) -> bytes:
    """Cover the key too, so that a damaged index cannot return another clip's row unnoticed."""
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)


def _verified(key: str, stored: object) -> bytes | None:
    if isinstance(stored, bytes) and stored[:4] == _checksum(key, stored[4:]):
        return stored[4:]
    return None
