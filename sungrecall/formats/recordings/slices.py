"""A file that is a recorder's slices joined end to end, each with its own header. Decoders stop at the first join."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.limits import MB, check_limit
from sungrecall.formats.recordings.containers import CHUNK_HEADER
from sungrecall.formats.recordings.decoder import Decoder
from sungrecall.formats.recordings.gaps import Gap

HEADERS = (rb"RIFF.{4}WAVE", rb"FORM.{4}AIF[FC]", rb"fLaC[\0\x80]\0\0\x22")
"""FFmpeg itself reads on through the joins of WebM and Ogg."""
OPENING_BYTES = 16
LONGEST_BARE_HEADER = 60
"""Bytes. A recorder that is stopped just after a slice adds one with no samples."""
MOST_SLICES = 200_000


def slice_starts(path: Path) -> tuple[int, ...]:
    """The byte at which each begins. An ordinary file has one."""
    stat = path.stat()
    return _starts(path.resolve(), stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=16)  # many trials may be cut from one long recording
def _starts(path: Path, size: int, *_state: int) -> tuple[int, ...]:
    with path.open("rb") as file:
        opening = file.read(OPENING_BYTES)
        headers = [re.escape(opening)] if opening[4:8] == b"ftyp" else HEADERS  # an MP4 may hold pictures with others
        header = next(filter(lambda each: each.match(opening), (re.compile(each, re.DOTALL) for each in headers)), None)
        is_one_wav = opening[:4] == b"RIFF" and CHUNK_HEADER + int.from_bytes(opening[4:8], "little") == size
        if not header or (is_one_wav and size > 100 * MB):
            return (0,)
        starts: set[int] = set()
        for position in range(0, size, MB):
            file.seek(position)
            starts.update(position + found.start() for found in header.finditer(file.read(MB + OPENING_BYTES)))
            check_limit(len(starts), MOST_SLICES, "slices", path)
    return tuple(sorted(starts))


class SlicesDecoder:
    """Each slice is copied out, and read as the file that it once was."""

    def __init__(self, path: Path, open_slice: Callable[[Path], Decoder]) -> None:
        self._path, self._open_slice = path, open_slice
        spans = list(pairwise([*slice_starts(path), path.stat().st_size]))
        self._spans = [(start, stop) for start, stop in spans if stop - start > LONGEST_BARE_HEADER] or spans
        with self._slice(0) as first:
            self.rate, self.channels, self.delay_known = first.rate, first.channels, first.delay_known
        self.frames: int | None = None
        self.slack = 0
        self.gaps: list[Gap] = []

    def read_from(self, frame: int) -> Iterator[tuple[int, Samples]]:
        reached = 0
        for index in range(len(self._spans)):
            with self._slice(index) as decoder:
                if (decoder.rate, decoder.channels) != (self.rate, self.channels):
                    raise InputError("It has another sample rate, or other channels, than the first.")
                began = reached
                for position, block in decoder.read_from(0):
                    yield began + position, block
                    reached = began + position + len(block)

    def close(self) -> None:
        pass

    @contextmanager
    def _slice(self, index: int) -> Iterator[Decoder]:
        start, stop = self._spans[index]
        with tempfile.TemporaryDirectory(prefix="sungrecall-") as scratch:
            copy = Path(scratch, "slice")
            with self._path.open("rb") as whole, copy.open("wb") as part:
                whole.seek(start)
                part.writelines(whole.read(min(MB, stop - position)) for position in range(start, stop, MB))
            try:
                with closing(self._open_slice(copy)) as decoder:
                    yield decoder
            except InputError as error:
                cause = str(error).replace(str(copy), "It")
                raise InputError(f"{self._path} is joined from slices. Slice {index + 1}: {cause}") from None
