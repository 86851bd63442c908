"""The data folder: one SQLite file and a WAV for each take. Nothing in it names a path outside it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from scoring.errors import InputError

SCHEMA_VERSION = 1
APPLICATION_ID = 0x53554E47  # "SUNG"
ROOM_NEEDED = 500 * 2**20
"""Bytes that must be free for a session to start: over 40 minutes of singing at 48 kHz."""

Database = sqlite3.Connection


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "study.sqlite"

    def audio_folder(self, participant: int) -> Path:
        return self.path / "audio" / f"{participant:05d}"

    def audio(self, participant: int, take: int) -> Path:
        return self.audio_folder(participant) / f"{take:06d}.wav"

    def delete_audio(self, participant: int, take: int) -> None:
        for path in self.audio_folder(participant).glob(f"{take:06d}.*"):
            path.unlink()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        # mode=rw never creates a file, and still opens one on a read-only disk.
        address = f"{self.database.resolve().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, uri=True, timeout=30, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction, which is on the disk when the block ends."""
        with self.reading() as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    def room_problem(self) -> str | None:
        free = shutil.disk_usage(self.path).free
        if free >= ROOM_NEEDED:
            return None
        return f"The disk that holds {self.path} has {free >> 20} MB free, and a session needs {ROOM_NEEDED >> 20} MB."


def open_folder(path: Path) -> DataFolder:
    """An existing folder, to read. A kiosk may be running in it."""
    folder = DataFolder(path)
    if not folder.database.is_file():
        raise InputError(f"{path} is not a kiosk's data folder: it has no {folder.database.name}.")
    try:
        with folder.reading() as db:
            application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder.database} can't be read: {error}.") from None
    if application != APPLICATION_ID:
        raise InputError(f"{folder.database} was not made by a sungrecall kiosk.")
    if version > SCHEMA_VERSION:
        raise InputError(f"{path} was made by a newer sungrecall (schema {version}). Upgrade to open it.")
    return folder


@contextmanager
def claim_folder(path: Path) -> Iterator[DataFolder]:
    """The folder, made if need be, for this kiosk alone. The system frees the lock if the process is killed."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path / "kiosk.lock", timeout=0))
        except Timeout:
            raise InputError(f"Another kiosk is using {path}. Stop it, or choose another folder with --data.") from None
        folder = DataFolder(path)
        if not folder.database.exists():
            _create(folder)
        yield open_folder(path)


def _create(folder: DataFolder) -> None:
    """Built aside and then renamed, so that a kill leaves a whole database or none."""
    if (folder.path / "audio").exists():
        raise InputError(
            f"{folder.path} has an audio folder but no {folder.database.name}. Choose another with --data."
        )
    draft = folder.database.with_suffix(".new")
    draft.unlink(missing_ok=True)
    schema = (files(__package__) / "schema.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(f"""PRAGMA journal_mode = MEMORY; BEGIN; {schema}
            PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}; COMMIT""")
    draft.replace(folder.database)


def sync_names(*directories: Path) -> None:
    """A new file survives a power cut only once its directory is on the disk too. Windows needs no such step."""
    for directory in directories if os.name == "posix" else ():
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
