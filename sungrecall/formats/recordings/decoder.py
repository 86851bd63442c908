"""What a decoder gives, and the one for plain formats."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import soundfile

from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.recordings.gaps import Gap

BLOCK_SAMPLES = 1 << 17


class Decoder(Protocol):
    rate: int
    channels: int
    frames: int | None
    """The length that the file declares, if it does."""
    slack: int
    """The frames by which a whole file may fall short of that length."""
    delay_known: bool
    """False if the encoder put samples before the sound, and the file doesn't say how many."""
    gaps: list[Gap]
    """Those between the blocks read so far."""

    def read_from(self, frame: int) -> Iterator[tuple[int, Samples]]:
        """Blocks with the position of each, beginning at or before `frame`. Between two there may be a gap."""

    def close(self) -> None: ...


class SndfileDecoder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = soundfile.SoundFile(path if sys.platform == "win32" else os.fsencode(path))  # it may not be UTF-8
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.frames: int | None = self._file.frames
        holds_mp3 = self._file.subtype.startswith("MPEG")  # a WAV may, and then states neither length nor delay
        self.slack = self.rate // 4 if holds_mp3 else 0
        self.delay_known = not holds_mp3
        self.gaps: list[Gap] = []

    def read_from(self, frame: int) -> Iterator[tuple[int, Samples]]:
        frame = frame if self._file.seekable() else 0
        try:
            if frame:
                self._file.seek(frame)
            while len(block := self._file.read(BLOCK_SAMPLES // self.channels, dtype="float32", always_2d=True)):
                yield frame, block
                frame += len(block)
        except soundfile.LibsndfileError:
            raise InputError(f"{self._path} is truncated or damaged after {frame / self.rate:.2f} s.") from None

    def close(self) -> None:
        self._file.close()
