"""A recording in the place of the microphone."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from realtime.audio.capture import SAMPLE_BYTES
from realtime.audio.sources import PROMPT_PIECE, Stream
from realtime.sound import Samples, Sound
from sungrecall.formats.recordings.audio import Audio, audio_tracks, open_audio
from sungrecall.trial.hear import hear
from sungrecall.trial.trial import Trial


@dataclass(frozen=True)
class Replay:
    """A recording, delivered at its natural pace or at once. It needs no sound device, and plays nothing."""

    recording: Path
    fast: bool = False
    track: int = 1

    plays_sound = False

    def aimed_at_the_singer(self, trial: Trial) -> tuple[Trial, Self]:
        """With the channel and the track that `score` would take. What is saved from here has only that track."""
        tracks = [trial.audio_track] if trial.audio_track else audio_tracks(self.recording)
        with open_audio(self.recording, track=tracks[0]) as audio:
            is_plain = len(tracks) == 1 and (audio.decoder.channels == 1 or bool(trial.channel or trial.device))
        found = {} if is_plain else hear(trial, self.recording).provenance
        trial = trial.changed(channel=found.get("channel", trial.channel), audio_track=None)
        return trial, replace(self, track=found.get("audio_track", tracks[0]))

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        with open_audio(self.recording, track=self.track) as audio:
            yield _ReplayStream(audio, self.fast)

    def play(self, sound: Sound, stop: threading.Event) -> None:
        pass


class _ReplayStream:
    live, can_wait, piece, sample_bytes = False, True, PROMPT_PIECE, SAMPLE_BYTES
    was_muted = False

    def __init__(self, audio: Audio, fast: bool) -> None:
        self._audio, self._fast = audio, fast
        self.rate, self.channels = audio.rate, audio.decoder.channels
        self.device: dict[str, str | int | float] = {}
        self.began: float | None = None
        self.sound_began: float | None = None
        self.flags = audio.flags
        self.round_trip = 0.0
        self.dropped = False
        self.fault: str | None = None

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        size = math.ceil(PROMPT_PIECE * self.rate)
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
