"""Recordings, streamed in blocks. libsndfile reads the plain formats and FFmpeg, which is slow to load, the rest."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.limits import (
    MAX_AUDIO_BYTES,
    MAX_BASE64_BYTES,
    MAX_CHANNELS,
    MAX_RATE,
    MIN_RATE,
    check_file,
    check_seconds,
)
from sungrecall.formats.recordings.containers import Container, inspect_container
from sungrecall.formats.recordings.decoder import BLOCK_SAMPLES, Decoder, SndfileDecoder
from sungrecall.formats.recordings.encoded import as_file, from_base64, holds_base64
from sungrecall.formats.recordings.gaps import level
from sungrecall.formats.recordings.slices import SlicesDecoder, slice_starts

END_SLACK = 1.0
"""Seconds by which `end` may overshoot the recording, as a rounded figure does."""
SINGING_SHARE = 0.2
"""Sound with this share of the loudest block's level (-14 dB) is taken to be singing, and not the room."""
SOFTEST_SINGING = 0.003
"""The least level (-50 dBFS) that is, for a take in which nobody sang."""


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
def open_audio(
    path: str | Path, *, start: float | None = None, end: float | None = None, track: int = 1
) -> Iterator[Audio]:
    """Open a recording, or the stretch between two times in seconds."""
    path, start = Path(path), start or 0.0
    check_span(path, start, end)
    with ExitStack() as stack:
        decoder = _open_decoder(stack.enter_context(_as_sound(path)), track)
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
        with _as_sound(path) as sound:
            _open_decoder(sound).close()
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


def audio_tracks(path: Path) -> list[int]:
    """The numbers, from 1, of those that can be decoded. A phone's video may have another, in its maker's codec."""
    with _as_sound(path) as sound:
        if len(slice_starts(sound)) > 1 or inspect_container(sound) is not Container.OTHER:
            return [1]
        from sungrecall.formats.recordings.ffmpeg import decodable_tracks

        return decodable_tracks(sound) or [1]


@contextmanager
def _as_sound(path: Path) -> Iterator[Path]:
    check_file(path, MAX_AUDIO_BYTES)
    if not holds_base64(path):
        yield path
        return
    check_file(path, MAX_BASE64_BYTES)
    with as_file(from_base64(path.read_text("utf-8-sig", "replace"), path), str(path)) as decoded:
        yield decoded


def _open_decoder(path: Path, track: int = 1) -> Decoder:
    if len(slice_starts(path)) > 1:
        return SlicesDecoder(path, partial(_open_one, track=track))
    return _open_one(path, track)


def _open_one(path: Path, track: int) -> Decoder:
    container = inspect_container(path)
    if container is Container.PLAIN and track == 1:
        with suppress(soundfile.LibsndfileError):  # a plain container may hold a codec that only FFmpeg has
            return SndfileDecoder(path)
    from sungrecall.formats.recordings.ffmpeg import FfmpegDecoder

    return FfmpegDecoder(path, container, track)
