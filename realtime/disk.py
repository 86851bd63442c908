"""Files that are whole or absent, even after a full disk, a kill or a power cut."""

import errno
import io
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

if sys.platform != "win32":
    import fcntl


def write_whole(path: Path, content: bytes) -> None:
    """Replace whatever is at `path`. For files of our own; a user's folder needs `sungrecall.output`."""
    draft = draft_beside(path)
    try:
        with open_draft(draft, path) as file:
            file.write(content)
            file.flush()
            with blaming(path):
                sync_file(file.fileno())
        with blaming(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folders(path.parent)


def draft_beside(path: Path, author: str = "file") -> Path:
    """A free, hidden name in the same folder, from which one rename puts a file in place."""
    return path.with_name(f".sungrecall-{author}-{secrets.token_hex(8)}.part")


def drafts_in(folder: Path, author: str) -> list[Path]:
    return list(folder.glob(f".sungrecall-{author}-{'[0-9a-f]' * 16}.part"))


@contextmanager
def open_draft(draft: Path, path: Path) -> Iterator[BinaryIO]:
    """A new file that is to become `path`, which is what its errors name. It is deleted if the block fails."""
    raw = _Draft(draft, path)
    try:
        file = io.BufferedWriter(raw)
        yield file
        file.flush()
        with blaming(path):
            os.fsync(raw.fileno())
            raw.close()
    except BaseException:
        with suppress(OSError):
            raw.close()
        draft.unlink(missing_ok=True)
        raise
    with suppress(OSError):  # a file that its owner made private stays so
        draft.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)


class _Draft(io.FileIO):
    """Python's own write errors name no file, and several drafts may be open at once."""

    def __init__(self, draft: Path, path: Path) -> None:
        self._path = path
        with blaming(path):
            super().__init__(draft, "x")

    def write(self, content: Any, /) -> int:
        with blaming(self._path):
            return super().write(content)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Make the block's system errors name `path`."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def sync_file(descriptor: int) -> None:
    """Wait until the file is on the disk. On macOS `fsync` stops at the drive's cache, which F_FULLFSYNC empties."""
    os.fsync(descriptor)
    if sys.platform != "win32" and hasattr(fcntl, "F_FULLFSYNC"):
        with _where_supported():
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folders(*folders: Path) -> None:
    """A new name survives a power cut only once its folder is on the disk too. Windows needs no such step."""
    for folder in folders if sys.platform != "win32" else ():
        with blaming(folder), _where_supported():
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                sync_file(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def _where_supported() -> Iterator[None]:
    """Some network drives refuse these requests, and a drop box can be written to but not opened."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY, errno.EACCES):
            raise
