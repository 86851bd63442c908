"""The data folder: one SQLite file and a WAV for each take. Nothing in it names a path outside it."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from realtime.disk import write_whole
from scoring.errors import InputError
from sungrecall.study.store.migrations import SCHEMA_VERSION, migrate

APPLICATION_ID = 0x53554E47  # "SUNG"
ROOM_NEEDED = 500 * 2**20
"""Bytes that must be free for a session to start: over 40 minutes of singing at 48 kHz."""
WAIT_FOR_LOCK = 300
"""Seconds. An export's copy of a very large database keeps writers waiting."""
CAREFUL_WRITING = """
PRAGMA foreign_keys = ON;
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;  -- on macOS, a plain sync stops at the drive's cache
PRAGMA secure_delete = ON;
"""

Database = sqlite3.Connection


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class DataFolder:
    path: Path
    _one_writer: threading.Lock = field(default_factory=threading.Lock, compare=False, repr=False)
    """SQLite's own lock makes a second writer sleep, for up to 100 ms at a time."""

    @property
    def database(self) -> Path:
        return self.path / "study.sqlite"

    def audio_folder(self, participant: int) -> Path:
        return self.path / "audio" / f"{participant:05d}"

    def audio(self, participant: int, take: int) -> Path:
        return self.audio_folder(participant) / f"{take:06d}.wav"

    def stimulus(self, copy: str) -> Path:
        return self.path / "stimuli" / copy

    def keep_stimulus(self, copy: str, original: Path) -> None:
        if not (path := self.stimulus(copy)).exists():
            path.parent.mkdir(exist_ok=True)
            write_whole(path, original.read_bytes())

    def delete_audio(self, participant: int, take: int) -> None:
        for path in self.audio_folder(participant).glob(f"{take:06d}.*"):
            path.unlink()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        # Connecting would make a missing database anew. A URI could forbid that, but can't name a Windows share.
        self.database.stat()
        with closing(sqlite3.connect(self.database, timeout=WAIT_FOR_LOCK, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        """A private copy, for long reading that neither sees changes nor keeps a kiosk waiting.

        It has today's schema, even where the folder is an earlier release's, which stays as it is.
        """
        with closing(sqlite3.connect("")) as copy:  # SQLite keeps it in a temporary file that has no name
            with self.reading() as db:
                db.backup(copy)
            with copy:
                migrate(copy)
            copy.row_factory = sqlite3.Row
            yield copy

    @contextmanager
    def writing(self, *, unseen: bool = False) -> Iterator[Database]:
        """One transaction, which is on the disk when the block ends. With `unseen`, readers wait for that too."""
        with self._one_writer, self.reading() as db:
            db.executescript(CAREFUL_WRITING)
            db.execute("BEGIN EXCLUSIVE" if unseen else "BEGIN IMMEDIATE")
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
        raise InputError(f"{path} is not a data folder: it has no {folder.database.name}.")
    try:
        with folder.reading() as db:
            application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder.database} can't be read: {error}.") from None
    if application != APPLICATION_ID:
        raise InputError(f"{folder.database} was not made by sungrecall.")
    if version > SCHEMA_VERSION:
        raise InputError(f"{path} was made by a newer sungrecall (schema {version}). Upgrade to open it.")
    return folder


@contextmanager
def claim_folder(path: Path) -> Iterator[DataFolder]:
    """The folder, made or migrated, for this kiosk alone. The system frees the lock if the process is killed."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path / "kiosk.lock", timeout=0))
        except Timeout:
            raise InputError(
                f"Another kiosk, host, review or studio is using {path}. Stop it, or choose another folder with --data."
            ) from None
        folder = DataFolder(path)
        if not folder.database.exists():
            _create(folder)
        try:
            with open_folder(path).writing() as db:
                migrate(db)
            yield folder
        except sqlite3.OperationalError as error:  # such as a full disk, before the server is there to report it
            raise InputError(f"{folder.database} can't be written: {error}.") from None


@contextmanager
def upgraded_folder(path: Path) -> Iterator[DataFolder]:
    """An existing folder, to change beside any kiosk of this release. One of an earlier release must have stopped."""
    folder = open_folder(path)
    with folder.reading() as db:
        is_current = db.execute("PRAGMA user_version").fetchone()[0] == SCHEMA_VERSION
    try:
        with nullcontext(folder) if is_current else claim_folder(path) as upgraded:
            yield upgraded
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder.database} can't be written: {error}.") from None


def _create(folder: DataFolder) -> None:
    if (folder.path / "audio").exists():
        raise InputError(
            f"{folder.path} has an audio folder but no {folder.database.name}. Choose another with --data."
        )
    schema = (files(__package__) / "schema.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(f"{schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION};")
        write_whole(folder.database, db.serialize())
