"""Finds whether what is played stays out of the microphone, as it does with headphones."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Literal

import numpy as np

from realtime.audio.capture import Capture
from realtime.audio.echo import LONGEST_DELAY, agreement, narrow, response
from realtime.audio.echo import RATE as NARROW_RATE
from realtime.audio.recent import Recent
from realtime.audio.sources import Source
from realtime.sound import Samples, Sound
from realtime.synth.stimuli import RATE, TICK, tick
from scoring.notes import Floats

TICKS = (0.3, 0.6, 0.9, 1.2, 1.5, 1.8)
LATEST_ECHO = 1.0
"""Seconds for which it listens on. Both are our own choices."""
LEAKS = 1.4
"""The ticks leak if `_AGREEMENTS_SUMMED` agreements in a row, each of at most 1, add up to more than this."""
_AGREEMENTS_SUMMED = 3
_WATCH_SPARE = 1  # seconds of audio that are kept beyond what the longest delay needs


def check_headphones(
    source: Source, stop: threading.Event
) -> Literal["unheard", "heard", "cannot_tell", "silent", "failed"]:
    """`cannot_tell` is for a source that processes its audio, and so may have taken the ticks out."""
    samples = np.zeros(round((TICKS[-1] + 2 * TICK) * RATE), np.float32)
    for seed, time in enumerate(TICKS):
        burst = tick(RATE, seed)
        samples[round(time * RATE) :][: len(burst)] = burst
    sound, any_signal = Sound(samples, RATE), False
    with source.open(sound, duplex=True) as stream:
        watch = LeakWatch(TICKS, stream.rate)
        with Capture(stream, limit=sound.duration + LATEST_ECHO, stop=stop).running() as blocks:
            for block in blocks:
                watch.push(block)
                any_signal |= bool(block.any())
    if stream.fault or stream.dropped:
        return "failed"
    if not any_signal:
        return "silent"
    watch.flush()
    return "heard" if watch.found else "cannot_tell" if "browser_processing" in stream.flags else "unheard"


class LeakWatch:
    """Listens for ticks in the microphone, however faint."""

    def __init__(self, ticks: Sequence[float], rate: int) -> None:
        """`ticks` are the times in seconds at which `tick` was played. Each one's index is its seed."""
        self._ticks = deque(enumerate(ticks))
        self._rate = rate
        self._recent = Recent(round((LONGEST_DELAY + _WATCH_SPARE) * rate))
        self._last: Floats | None = None
        self._agreements: deque[Floats] = deque(maxlen=_AGREEMENTS_SUMMED)
        self.found = False
        """Whether the ticks have been heard in the microphone."""

    def push(self, block: Samples) -> None:
        self._recent.add(block)
        self._look(self._recent.end / self._rate - LONGEST_DELAY)

    def flush(self) -> None:
        """At the end of the recording, look for the last ticks without waiting for the longest delay."""
        self._look(self._recent.end / self._rate - TICK)

    def _look(self, until: float) -> None:
        """For each tick played before `until` seconds, compare the room's response with that to the tick before."""
        while self._ticks and self._ticks[0][1] < until:
            seed, time = self._ticks.popleft()
            path = response(tick(NARROW_RATE, seed), narrow(self._recent.since(round(time * self._rate)), self._rate))
            if self._last is not None:
                self._agreements.append(agreement(self._last, path))
                summed = sum(self._agreements, np.zeros(1))
                self.found |= bool(summed.max() > LEAKS)
            self._last = path
