"""Whether an audio file is whole. Decoders read what is there and say nothing, so its own framing has to tell.

A WAV whose header has a length of 0 or a stale one, as browsers and killed recorders leave it, is read to its end.
Some files declare no length, so a cut in them can't be seen: WebM from a browser, raw AAC, MPEG streams, FLV, and MP3
without a Xing header.
"""

import struct
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

from scoring.errors import InputError

UNKNOWN_LENGTH = 0x7FFF0000
"""Programs that write a WAV as a stream put a length near 2 or 4 GB in its header."""
LARGEST_OGG_PAGE = 65_307
MOST_CHUNKS = 1000
CHUNK_HEADER = 8
"""Bytes of name and length, which the length leaves out. Some writers get that wrong, either way."""


class Container(Enum):
    PLAIN = auto()
    """WAV, AIFF or FLAC that is known to be whole."""
    UNFINISHED_WAV = auto()
    """Its recorder never went back to write the length."""
    UNMEASURED = auto()
    """A bare stream, whose length a decoder can only estimate."""
    OTHER = auto()


def inspect_container(path: Path) -> Container:
    """The kind of file. Raises InputError if it was cut short."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(26).ljust(26, b"\0")
        if head.startswith(b"RIFF") and head[8:12] == b"WAVE":
            return _inspect_wav(file, size, path)
        if head.startswith(b"FORM"):
            _check_length(int.from_bytes(head[4:8]), size, path)
            return Container.PLAIN
        if head.startswith(b"RIFF") and (length := int.from_bytes(head[4:8], "little")) < UNKNOWN_LENGTH:
            _check_length(length, size, path)  # as of an AVI
        if head.startswith(b"fLaC"):
            return Container.PLAIN if int.from_bytes(head[21:26]) % (1 << 36) else Container.UNMEASURED
        if head.startswith(b"OggS") and not _ends_with_whole_page(file, size):
            raise InputError(f"{path} is truncated: it ends in the middle of an Ogg page.")
        if head.startswith((b"ID3", b"\xff", b"#!AMR")):
            tag = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])) if head[:3] == b"ID3" else 0
            file.seek(tag)
            first_frame = file.read(64)
            return Container.OTHER if b"Xing" in first_frame or b"Info" in first_frame else Container.UNMEASURED
    return Container.OTHER


def _check_length(declared: int, size: int, path: Path) -> None:
    if declared > size:
        raise InputError(f"{path} is truncated: it has {size:,} of {declared + CHUNK_HEADER:,} bytes.")


def _inspect_wav(file: BinaryIO, size: int, path: Path) -> Container:
    position = 12
    for _ in range(MOST_CHUNKS):
        name, length = _chunk_at(file, position)
        position += 8
        if name == b"data":
            break
        if position > size:
            raise InputError(f"{path} is truncated or damaged: it ends before its samples begin.")
        position += length + length % 2
    else:
        raise InputError(f"{path} is damaged: its header does not lead to any samples.")
    present = size - position
    if not present:
        raise InputError(f"{path} is empty: it has a header but no samples.")
    if length > present:
        if length >= UNKNOWN_LENGTH:
            return Container.UNFINISHED_WAV
        # A cut leaves the length of the whole file too long as well. If that one is right, the other is a slip.
        _, whole_length = _chunk_at(file, 0)
        is_whole = abs(CHUNK_HEADER + whole_length - size) <= CHUNK_HEADER
        if length - present > 44 and not is_whole:  # some writers count the header in
            raise InputError(f"{path} is truncated: it has {present:,} of its {length:,} bytes of samples.")
    if present - length < 8:
        return Container.PLAIN
    for following in (position + length + length % 2, position + length):
        name, next_length = _chunk_at(file, following)
        if name[:3] in (b"ID3", b"TAG") or (
            name.replace(b" ", b"").replace(b"_", b"").isalnum() and next_length < size
        ):
            return Container.PLAIN
    return Container.UNFINISHED_WAV


def _chunk_at(file: BinaryIO, position: int) -> tuple[bytes, int]:
    file.seek(position)
    name, length = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
    return name, length


def _ends_with_whole_page(file: BinaryIO, size: int) -> bool:
    file.seek(max(0, size - LARGEST_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    is_last = page[5] & 4
    length = 27 + page[26] + sum(page[27 : 27 + page[26]])
    return len(page) >= length if is_last else len(page) == length
