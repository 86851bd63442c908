"""Recordings, streamed in blocks. libsndfile reads the plain formats and FFmpeg, which is slow to load, the rest."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import soundfile

from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.limits import MAX_AUDIO_BYTES, MAX_CHANNELS, MAX_RATE, MIN_RATE, check_file, check_seconds
from sungrecall.formats.recordings.containers import Container, inspect_container
from sungrecall.formats.recordings.gaps import Gap, level

BLOCK_SAMPLES = 1 << 17
END_SLACK = 1.0
"""Seconds by which `end` may overshoot the recording, as a rounded figure does."""
SINGING_SHARE = 0.2
"""Sound with this share of the loudest block's level (-14 dB) is taken to be singing, and not the room."""
SOFTEST_SINGING = 0.003
"""The least level (-50 dBFS) that is, for a take in which nobody sang."""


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


@dataclass
class Audio:
    """An open recording, or the stretch of it from `start` to `end`."""

    path: Path
    start: float
    end: float | None
    decoder: Decoder
    _loudest: float = field(default=0, init=False)

    @property
    def rate(self) -> int:
        return self.decoder.rate

    @property
    def duration(self) -> float | None:
        """The expected seconds, for progress bars. None if the file doesn't say."""
        end = self.end or (self.decoder.frames or 0) / self.rate
        return max(0.0, end - self.start) if end else None

    @property
    def flags(self) -> tuple[str, ...]:
        """What the file shows and its samples don't. A dropout is known only once the blocks have been read."""
        first, last = self.start * self.rate, math.inf if self.end is None else self.end * self.rate
        gaps = (gap for gap in self.decoder.gaps if gap.end > first and gap.start < last)
        singing = max(SINGING_SHARE * self._loudest, SOFTEST_SINGING)
        raised = {
            "encoder_delay_unknown": not self.decoder.delay_known,
            "dropout": any(gap.harmed_level > singing for gap in gaps),
        }
        return tuple(flag for flag, is_raised in raised.items() if is_raised)

    def blocks(self) -> Iterator[Samples]:
        """Float32 blocks shaped (frames, channels), to be read once. Damage raises InputError where it is met."""
        first = round(self.start * self.rate)
        last = None if self.end is None else round(self.end * self.rate)
        reached = 0
        for position, block in self.decoder.read_from(first):
            silent_from, silent_until = max(first, reached), position if last is None else min(position, last)
            check_seconds((silent_until - first) / self.rate, self.path)
            yield from self._silence(silent_until - silent_from)
            reached = position + len(block)
            block = block[max(0, first - position) : None if last is None else max(0, last - position)]
            if not np.isfinite(block).all():
                at = (max(first, position) + np.isfinite(block).all(axis=1).argmin()) / self.rate
                raise InputError(f"{self.path} has NaN or infinite samples, the first at {at:.2f} s.")
            if len(block):
                self._loudest = max(self._loudest, level(block))
                yield block
            if last is not None and reached >= last:
                return
            check_seconds((reached - first) / self.rate, self.path)
        if self.decoder.frames and reached < self.decoder.frames - self.decoder.slack:
            raise InputError(
                f"{self.path} is truncated: it ends after {reached / self.rate:.2f} s "
                f"of {self.decoder.frames / self.rate:.2f} s."
            )
        if not reached and not first:
            raise InputError(f"{self.path} is empty: it has a header but no samples.")
        check_span(self.path, self.start, self.end, reached / self.rate)

    def _silence(self, frames: int) -> Iterator[Samples]:
        channels = self.decoder.channels
        block_frames = BLOCK_SAMPLES // channels
        for done in range(0, frames, block_frames):
            yield np.zeros((min(block_frames, frames - done), channels), dtype=np.float32)


@contextmanager
def open_audio(path: str | Path, *, start: float | None = None, end: float | None = None) -> Iterator[Audio]:
    """Open a recording, or the stretch between two times in seconds."""
    path, start = Path(path), start or 0.0
    check_file(path, MAX_AUDIO_BYTES)
    check_span(path, start, end)
    with ExitStack() as stack:
        decoder = _open_decoder(path)
        stack.callback(decoder.close)
        if not MIN_RATE <= decoder.rate <= MAX_RATE:
            raise InputError(f"{path} is sampled at {decoder.rate:,} Hz. The limits are {MIN_RATE:,} and {MAX_RATE:,}.")
        if decoder.channels > MAX_CHANNELS:
            raise InputError(f"{path} has {decoder.channels} channels. The limit is {MAX_CHANNELS}.")
        if decoder.frames:
            check_span(path, start, end, decoder.frames / decoder.rate)
        audio = Audio(path, start, end, decoder)
        check_seconds(audio.duration or 0, path)
        yield audio


def can_decode(path: Path) -> bool:
    """Whether the file begins as sound that can be decoded, whatever it is called."""
    try:
        check_file(path, MAX_AUDIO_BYTES)
        _open_decoder(path).close()
    except InputError:
        return False
    return True


def check_span(source: object, start: float, end: float | None, length: float = math.inf) -> None:
    """Refuse a stretch that does not lie within `length` seconds."""
    if not 0 <= start < math.inf:
        raise InputError(f"{source}: the start must be 0 seconds or more, not {start:g}.")
    if end is not None and not start < end < math.inf:
        raise InputError(f"{source}: the end ({end:g} s) must come after the start ({start:g} s).")
    if start >= length:
        raise InputError(f"{source} lasts {length:.2f} s, so nothing lies after the start at {start:g} s.")
    if end is not None and end > length + END_SLACK:
        raise InputError(f"{source} lasts {length:.2f} s, so it does not reach the end at {end:g} s.")


def _open_decoder(path: Path) -> Decoder:
    container = inspect_container(path)
    if container is Container.PLAIN:
        try:
            return SndfileDecoder(path)
        except soundfile.LibsndfileError:
            pass  # a plain container may hold a codec that only FFmpeg has
    from sungrecall.formats.recordings.ffmpeg import FfmpegDecoder

    return FfmpegDecoder(path, container)


class SndfileDecoder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = soundfile.SoundFile(path)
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
