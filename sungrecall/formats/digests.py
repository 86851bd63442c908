"""The hash that identifies a file."""

import hashlib
from functools import lru_cache
from pathlib import Path

from sungrecall.formats.limits import MB


def file_sha256(path: Path) -> str:
    """A large file is hashed once while it stays unchanged, since many trials may be cut from one recording."""
    stat = path.stat()
    if stat.st_size < 10 * MB:
        return _hash(path)
    return _remembered(path.resolve(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=1024)
def _remembered(path: Path, *_state: int) -> str:
    return _hash(path)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
