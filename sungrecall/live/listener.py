"""Feeds the transcriber in short pieces, and reports the level and the pitch. A take and the checks all listen so."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from realtime.audio.sources import PROMPT_PIECE
from realtime.hearing.trackers import TrackerChoice
from realtime.hearing.transcriber import Transcriber
from realtime.hearing.transcription import Heard
from realtime.sound import Samples
from sungrecall.live.events import LevelMeasured, OnEvent, PitchEstimated
from sungrecall.trial.hear import singers_channel
from sungrecall.trial.trial import Trial

LEVEL_EVERY = 0.05
"""Seconds between readings of the level meter."""
SILENT_DB = -120.0


def decibels(power: float) -> float:
    return round(max(10 * math.log10(power), SILENT_DB), 1) if power > 0 else SILENT_DB


@cache
def warm_up(tracker: TrackerChoice) -> None:
    """Load the models, which can take seconds or fail, before anyone is asked to sing."""
    rate = 16_000
    half_a_second = np.full(rate // 2, 0.01, dtype=np.float32)
    Transcriber(rate, tracker, live=True).push(half_a_second)


class Listener:
    def __init__(self, rate: int, trial: Trial, on_event: OnEvent, piece: float = PROMPT_PIECE) -> None:
        self.transcriber = Transcriber(rate, trial.tracker_choice, live=True, any_sound=trial.any_sound)
        self._rate, self._on_event, self._piece = rate, on_event, piece
        self._trial = trial
        self._frames = 0
        self._unmetered: list[Samples] = []
        self._metered = 0.0
        self.any_signal = False

    @property
    def seconds(self) -> float:
        """Of audio so far."""
        return self._frames / self._rate

    @property
    def now(self) -> float:
        """The same, as an event gives it."""
        return round(self.seconds, 4)

    def listen(self, block: Samples) -> Iterator[tuple[Samples, Heard]]:
        """Each piece of a block shaped (frames, channels), with what it added, once its level and pitch are sent."""
        for piece in self.pieces(block):
            heard = self.transcriber.push(piece)
            self.report(piece, heard)
            yield piece, heard

    def pieces(self, block: Samples) -> list[Samples]:
        block, size = singers_channel(self._trial, block), math.ceil(self._piece * self._rate)
        return [block[first : first + size] for first in range(0, len(block), size)]

    def report(self, piece: Samples, heard: Heard) -> None:
        """Once the transcriber has been given the piece."""
        self._frames += len(piece)
        self._report_pitches(heard)
        self._report_level(piece)

    def flush(self) -> Heard:
        heard = self.transcriber.flush()
        self._report_pitches(heard)
        return heard

    def _report_pitches(self, heard: Heard) -> None:
        now = self.now
        for time, hz in heard.pitches:
            self._on_event(PitchEstimated(now, time, hz))

    def _report_level(self, piece: Samples) -> None:
        self._unmetered.append(piece)
        if self.seconds >= self._metered + LEVEL_EVERY:
            power = np.square(np.concatenate(self._unmetered))
            self._unmetered.clear()
            self._metered += LEVEL_EVERY
            loudest_channel, peak = float(power.mean(axis=0).max()), float(power.max())
            self.any_signal = self.any_signal or peak > 0
            self._on_event(LevelMeasured(self.now, decibels(loudest_channel), decibels(peak)))
