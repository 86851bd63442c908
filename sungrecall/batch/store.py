"""Finished work, kept in SQLite so that a killed run loses only the rows under way."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from sungrecall.formats import transcriptions

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS transcriptions (key TEXT PRIMARY KEY, described TEXT NOT NULL, frames BLOB);
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, key TEXT NOT NULL);
"""
QUICKLY = 1
"""zlib's fastest level."""
UNKNOWN = ""
"""The key of a file that is never reused: a table, or one that a kill may have caught between two versions."""


@contextmanager
def open_store(folder: Path) -> Iterator["Store"]:
    path = folder / "work-v1.sqlite"
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            yield Store(db)
    except sqlite3.DatabaseError as error:
        is_damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        advice = f"Delete {folder}" if is_damaged else "See that its disk has room and can be written to"
        raise InputError(f"{path}: {error}. {advice}, and run the command again.") from None


class Store:
    """Keys are hashes of everything that a value depends on, so nothing in it is ever out of date."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")  # WAL then needs no shared memory, which NFS lacks
        self._db.executescript(SCHEMA)

    def has_result(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM results WHERE key = ?", [key]).fetchone())

    def result(self, key: str) -> dict[str, Any]:
        [value] = self._db.execute("SELECT value FROM results WHERE key = ?", [key]).fetchone()
        return dict(json.loads(zlib.decompress(value)))

    def keep_result(self, key: str, result: dict[str, Any]) -> None:
        packed = zlib.compress(json.dumps(result).encode(), QUICKLY)
        self._db.execute("REPLACE INTO results VALUES (?, ?)", [key, packed])

    def heard(self, key: str) -> Transcription | None:
        found = self._db.execute("SELECT described, frames FROM transcriptions WHERE key = ?", [key]).fetchone()
        if not found:
            return None
        described, packed = found
        return transcriptions.decode(described, None if packed is None else zlib.decompress(packed))

    def keep_heard(self, key: str, heard: Transcription) -> None:
        described, frames = transcriptions.encode(heard)
        packed = None if frames is None else zlib.compress(frames, QUICKLY)
        self._db.execute("REPLACE INTO transcriptions VALUES (?, ?, ?)", [key, described, packed])

    def keep_only(self, recording_hashes: set[str], result_keys: set[str]) -> None:
        """Someone whose recordings were removed may have withdrawn, so no trace of theirs stays in the file."""
        changes = self._db.total_changes
        self._db.execute("BEGIN")
        for table, kept in (("transcriptions", recording_hashes), ("results", result_keys)):
            keys = self._db.execute(f"SELECT key FROM {table}").fetchall()
            gone = [(key,) for (key,) in keys if key.split()[0] not in kept]
            self._db.executemany(f"DELETE FROM {table} WHERE key = ?", gone)
        self._db.execute("COMMIT")
        if self._db.total_changes > changes:
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def files(self) -> dict[str, str]:
        """The optional files that runs have written, each with the key of its content."""
        return dict(self._db.execute("SELECT name, key FROM files"))

    def note_file(self, name: str, key: str) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?)", [name, key])

    def forget_file(self, name: str) -> None:
        self._db.execute("DELETE FROM files WHERE name = ?", [name])
