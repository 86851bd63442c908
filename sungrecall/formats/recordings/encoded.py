"""Recordings that come with no file of their own: as bytes, or as the base64 text that web experiments save."""

import base64
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scoring.errors import InputError

DATA_URL = re.compile(r"data:[^,]*(?:,[^,]*)??;base64,")
"""A browser's may list codecs with a comma between them."""
BASE64 = re.compile(
    r"(?:GkXf|UklGR|T2dnUw|SUQz|//[uvNMO]|ZkxhQ|Rk9ST|AAAA[A-Za-z0-9+/]{2}Z0eXB)[A-Za-z0-9+/]{50}", re.ASCII
)
"""How WebM, WAV, Ogg, MP3, FLAC, AIFF and MP4 begin once they are encoded."""
OPENING = 200
AROUND = "\"' \t\r\n"


def is_base64(text: str) -> bool:
    """Whether it begins as a recording in base64 does, with or without a data URL."""
    opening = text[:OPENING].lstrip(AROUND)
    return bool(DATA_URL.match(opening) or BASE64.match(opening))


def holds_base64(path: Path) -> bool:
    with path.open("rb") as file:
        return is_base64(file.read(OPENING).decode("utf-8-sig", "replace"))


def from_base64(text: str, source: object) -> bytes:
    text = text.strip(AROUND)
    prefix = DATA_URL.match(text[:OPENING])
    try:
        return base64.b64decode("".join(text[prefix.end() if prefix else 0 :].splitlines()), validate=True)
    except ValueError:
        raise InputError(
            f"{source} is a recording in base64 that is cut short or damaged. A spreadsheet does that to a long cell."
        ) from None


@contextmanager
def as_file(content: bytes, name: str) -> Iterator[Path]:
    """A private temporary file, which errors call by `name`."""
    with tempfile.TemporaryDirectory(prefix="sungrecall-") as scratch:
        path = Path(scratch, "recording")
        path.write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
