"""Feeds the transcriber, and reports what is heard as events."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from realtime.hearing.trackers import TrackerChoice
from realtime.hearing.transcriber import Transcriber
from realtime.hearing.transcription import Heard
from realtime.sound import Samples

Event = dict[str, Any]
"""Ready for JSON. `event` is its kind, and `heard` the seconds of audio consumed when it was sent."""
OnEvent = Callable[[Event], None]

BLOCK = 0.016
"""A longer block would delay every event in it."""
LEVEL_EVERY = 0.05
SILENT_DB = -120.0
DEFAULT_TRACKER = TrackerChoice()


def decibels(power: float) -> float:
    return round(max(10 * math.log10(power), SILENT_DB), 1) if power > 0 else SILENT_DB


def warm_up(tracker: TrackerChoice) -> None:
    """Load the models, which can take seconds or fail, before anyone is asked to sing."""
    Transcriber(16000, tracker, live=True).push(np.full(8000, 0.01, dtype=np.float32))


class Listener:
    def __init__(self, rate: int, tracker: TrackerChoice, on_event: OnEvent | None) -> None:
        self.transcriber = Transcriber(rate, tracker, live=True)
        self._rate, self._on_event = rate, on_event
        self._frames = 0
        self._unmetered: list[Samples] = []
        self._metered = 0.0
        self.busy = 0.0
        """Seconds that the transcriber has taken."""
        self.any_signal = False

    @property
    def heard(self) -> float:
        return self._frames / self._rate

    def emit(self, event: str, **fields: Any) -> None:
        if self._on_event:
            self._on_event({"event": event, "heard": round(self.heard, 4), **fields})

    def listen(self, blocks: Iterable[Samples]) -> Iterator[tuple[Samples, Heard]]:
        """Each short block with what it added, after its level and pitch events have been sent."""
        size = int(BLOCK * self._rate)
        for block in blocks:
            for first in range(0, len(block), size):
                piece = block[first : first + size]
                began = time.perf_counter()
                heard = self.transcriber.push(piece)
                self.busy += time.perf_counter() - began
                self._frames += len(piece)
                self._report(heard)
                self._meter(piece)
                yield piece, heard

    def flush(self) -> Heard:
        heard = self.transcriber.flush()
        self._report(heard)
        return heard

    def _report(self, heard: Heard) -> None:
        for at, hz in heard.pitches:
            self.emit("pitch", time=round(float(at), 4), hz=round(float(hz), 2))

    def _meter(self, block: Samples) -> None:
        self._unmetered.append(block)
        if self.heard >= self._metered + LEVEL_EVERY:
            power = np.square(np.concatenate(self._unmetered))
            self._unmetered.clear()
            self._metered += LEVEL_EVERY
            peak = float(power.max())
            self.any_signal = self.any_signal or peak > 0
            self.emit("level", db=decibels(float(power.mean(axis=0).max())), peak=decibels(peak))
