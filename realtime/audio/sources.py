"""Where a take's audio comes from: the `Source` and `Stream` interfaces. `sound_card.py` implements them.

A source is opened once for each take, which gives a stream of blocks. In this package a frame is one sample of every
channel, as it is in PortAudio, and a clock time is one of `time.perf_counter`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from realtime.sound import Samples, Sound

PROMPT_PIECE = 0.016
"""One frame of the engine. A longer piece is cheaper to hear, and delays every event in it."""


class Stream(Protocol):
    """One open source, read once."""

    rate: int
    channels: int
    sample_bytes: int
    """How many it takes to save a sample."""
    device: dict[str, str | int | float]
    live: bool
    """Whether the singer is there now."""
    can_wait: bool
    """Whether the audio keeps until it is read. If not, it is read on a thread of its own."""
    piece: float
    """The most seconds of it that should be heard at once."""
    began: float | None
    """The clock time of its first sample, if that is known yet."""
    sound_began: float | None
    """The clock time at which the sound that was given to `open` began, if that is known yet."""
    round_trip: float
    """The delay from speaker to microphone that the driver claims, in seconds."""
    flags: tuple[str, ...]
    """What else is known to be amiss with the audio, by the names of a result's flags."""
    dropped: bool
    """Whether samples have been lost."""
    fault: str | None
    """Why the audio ended before it should have."""

    @property
    def was_muted(self) -> bool:
        """Whether the audio so far shows that the microphone was muted on the way."""

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        """The audio as (frames, channels), until it ends or `over()` is true."""


class Source(Protocol):
    """Something that can play a sound and give a take's audio, such as a microphone or a replayed recording."""

    @property
    def plays_sound(self) -> bool:
        """Whether anyone will hear what `open` is given."""

    @property
    def recording(self) -> Path | None:
        """The file that already holds its audio, if one does."""

    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> AbstractContextManager[Stream]:
        """Play `sound`, and give a stream of the audio that follows it.

        With `duplex`, the stream starts together with the sound and shares its clock, as singing along needs.
        """

    def play(self, sound: Sound, stop: threading.Event) -> None:
        """Play it to its end, or until `stop` is set, and record nothing."""
