"""Recordings in the place of the microphone, or of the stimulus."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from realtime.audio.sources import Stream
from realtime.sound import Samples, Sound
from realtime.synth.stimuli import match_loudness
from scoring.errors import InputError
from sungrecall.formats.recordings.audio import Audio, open_audio
from sungrecall.live.listener import PIECE_SECONDS

LONGEST_STIMULUS = 1200
"""Seconds."""
FAINTEST_STIMULUS = 1e-5
"""In RMS: -100 dBFS, less than the dither of 16 bits."""


@dataclass(frozen=True)
class Replay:
    """A recording, delivered at its natural pace or at once. It needs no sound device, and plays nothing."""

    recording: Path
    fast: bool = False

    plays_sound = False

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        with open_audio(self.recording) as audio:
            yield _ReplayStream(audio, self.fast)


class _ReplayStream:
    def __init__(self, audio: Audio, fast: bool) -> None:
        self._audio, self._fast = audio, fast
        self.rate, self.channels = audio.rate, audio.decoder.channels
        self.device: dict[str, str | int | float] = {}
        self.live = False
        self.flags = audio.flags
        self.round_trip = 0.0
        self.dropped = False
        self.fault: str | None = None

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        size = math.ceil(PIECE_SECONDS * self.rate)
        due = time.monotonic()
        for stretch in self._audio.blocks():
            for first in range(0, len(stretch), size):
                block = stretch[first : first + size]
                due += len(block) / self.rate
                if not self._fast and (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                if over():
                    return
                yield block
        self.dropped = "dropout" in self._audio.flags


def read_sound(path: Path) -> Sound:
    """A recorded stimulus, as loud as the built-in ones."""
    blocks, frames = [], 0
    with open_audio(path) as audio:
        for block in audio.blocks():
            blocks.append(block.mean(axis=1))
            frames += len(block)
            if frames > LONGEST_STIMULUS * audio.rate:
                raise InputError(f"{path} is too long for a stimulus. The limit is {LONGEST_STIMULUS // 60} minutes.")
    samples = np.concatenate(blocks)
    if samples.std() < FAINTEST_STIMULUS:
        raise InputError(f"The stimulus {path} is silent.")
    return match_loudness(Sound(samples, audio.rate))
