"""A participant's browser as the source of a take: its page plays the sound, and sends what its microphone hears."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
from pydantic import BaseModel, Field

from realtime.audio.gate import StimulusGate
from realtime.audio.muting import MuteWatch
from realtime.audio.sources import Stream
from realtime.sound import Samples, Sound
from sungrecall.server.host.transfer import CHUNK_SECONDS, SAMPLE_BYTES, AudioTransfer, Signal

FULL_SCALE = 2**15
LONGEST_PIECE = 0.4
"""Seconds heard at once when nobody watches, or to catch up. That costs half as much as a chunk at a time."""
FAULTS = {
    "hidden": ("the page was hidden", ("page_hidden",)),
    "left": ("the page was reloaded or closed", ("page_reloaded",)),
    "wrong_speed": ("the browser's samples did not keep time", ("wrong_speed",)),
    "lost": ("the browser lost its microphone", ()),
}
"""The signals that end a take, each with its meaning and its flags."""


class Browser(BaseModel):
    """What the page says of its audio. A kind of processing is None if the browser does not report it."""

    rate: int = Field(ge=8000, le=192_000)
    latency: float = Field(default=0, ge=0, le=5)
    """The round trip that it claims."""
    opened: str = Field(default="", max_length=40)
    """Names this opening of the microphone, for which alone a measured round trip holds."""
    agent: str = Field(default="", max_length=300)
    echo_cancellation: bool | None = None
    noise_suppression: bool | None = None
    auto_gain_control: bool | None = None

    @property
    def processing(self) -> dict[str, bool | None]:
        return self.model_dump(include={"echo_cancellation", "noise_suppression", "auto_gain_control"})

    def described(self) -> dict[str, str | int | float]:
        granted = {name: {True: "on", False: "off", None: "unknown"}[on] for name, on in self.processing.items()}
        return {
            "input": "browser",
            "browser": self.agent,
            "opened": self.opened,
            "rate": self.rate,
            "channels": 1,
            **granted,
        }


class BrowserSource:
    plays_sound = True
    recording = None

    def __init__(self, transfer: AudioTransfer, browser: Browser) -> None:
        self._transfer, self._browser = transfer, browser

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        if not self._transfer.is_resent:
            self._begin(sound, sings_from=sound.before_singing().duration if sound and not duplex else 0)
        yield _BrowserStream(self._transfer, self._browser, None if duplex else sound)

    def play(self, sound: Sound, stop: threading.Event) -> None:
        self._begin(sound, sings_from=None)
        if self._transfer.next_message(after=sound.duration) != "played":
            self._transfer.control.abandon()

    def _begin(self, sound: Sound | None, sings_from: float | None) -> None:
        """The page records from the sound's first sample, on the same clock."""
        if sound:
            self._transfer.tell((sound.samples * (FULL_SCALE - 1)).round().astype("<i2").tobytes())
        played = {"rate": sound.rate, "cues": list(map(asdict, sound.cues))} if sound else {"cues": []}
        course = {"take": self._transfer.take, "sings_from": sings_from, "longest": self._transfer.longest}
        self._transfer.tell({"event": "begin", **played, **course})


class _BrowserStream:
    """The audio keeps in its transfer, so a busy server hears it late and loses none."""

    live, can_wait, piece, sample_bytes, channels = True, True, LONGEST_PIECE, SAMPLE_BYTES, 1

    def __init__(self, transfer: AudioTransfer, browser: Browser, stimulus: Sound | None) -> None:
        self.rate, self.round_trip, self.device = browser.rate, browser.latency, browser.described()
        self.flags: tuple[str, ...] = ("browser_processing",) if any(browser.processing.values()) else ()
        self.began: float | None = None
        self.sound_began: float | None = None
        self.dropped = False
        self.fault: str | None = None
        self._transfer = transfer
        self._gate = stimulus and StimulusGate(stimulus, self.rate, browser.latency)
        self._frames_to_play = round(stimulus.before_singing().duration * self.rate) if stimulus else 0
        self._is_finished = False
        self._mute_watch = MuteWatch(self.rate)

    @property
    def was_muted(self) -> bool:
        return self._mute_watch.was_muted

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        gathered: list[Samples] = []
        is_first = True  # that block brings the cue to sing, so it never waits
        while not (over() or self.fault or self._is_finished):
            message = self._transfer.next_message()
            if isinstance(message, bytes):
                gathered += self._past_the_gate(message)
            if gathered and (is_first or isinstance(message, str) or self._is_enough(gathered)):
                yield np.concatenate(gathered)
                gathered, is_first = [], False
            if isinstance(message, str) and not over():
                self._follow(message)

    def _is_enough(self, gathered: list[Samples]) -> bool:
        is_watched = self._transfer.control.live or self._transfer.take is None  # a check always is
        if is_watched and not self._transfer.has_waiting:
            return True
        return sum(map(len, gathered)) / self.rate > LONGEST_PIECE - CHUNK_SECONDS / 2

    def _past_the_gate(self, message: bytes) -> list[Samples]:
        block = (np.frombuffer(message, "<i2") / np.float32(FULL_SCALE))[:, None]
        self._mute_watch.push(block[:, 0])
        if not self._gate or not len(block):
            return [block] if len(block) else []
        passed = self._gate.push(block)
        if 0 < self._frames_to_play <= len(block):
            self._gate.played(frames_ago=len(block) - self._frames_to_play)
        self._frames_to_play -= len(block)
        return passed

    def _follow(self, signal: Signal) -> None:
        is_singing = not self._gate or self._gate.start is not None
        if signal == "dropout":
            self.dropped |= is_singing
        elif signal in FAULTS:
            self.fault, flags = FAULTS[signal]
            self.flags += flags
        elif signal == "finished" and is_singing:
            self._is_finished = True
        else:
            self._transfer.control.abandon()
            self._is_finished = True
