"""Keeps what the speaker plays from being scored as singing."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from realtime.audio.echo import LONGEST_DELAY, RATE, agreement, narrow, response, rough_delay
from realtime.sound import Samples, Sound
from realtime.synth.stimuli import tick
from scoring.notes import Floats

WINDOW = 4.0
"""Seconds at the end of the stimulus that are looked for in the microphone."""
FRAME = 0.04
RUMBLE_HZ = 150
SLOWEST_DECAY = 25.0
"""In dB a second: a room with a reverberation time of 2.4 s."""
DIED_AWAY = 80.0
LEAD_SILENCE = 0.3
"""Seconds of silence with which a stimulus begins. They show the room's noise, and wake a sleeping speaker."""
LEAKS = 1.4
"""The sum of three agreements in a row that shows a leak."""


class _Recent:
    """The last seconds of a stream, addressed by frame."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._blocks: deque[Samples] = deque()
        self._start = 0
        self.end = 0

    def add(self, block: Samples) -> None:
        self._blocks.append(block)
        self.end += len(block)
        while self.end - self._start - len(self._blocks[0]) >= self._keep:
            self._start += len(self._blocks.popleft())

    def since(self, frame: int) -> Samples:
        """With silence for whatever is no longer, or never was, there."""
        audio = np.concatenate(self._blocks)[max(frame - self._start, 0) :]
        return np.pad(audio, ((max(self._start - frame, 0), 0), (0, 0)))


class StimulusGate:
    """Holds back a microphone's audio until the stimulus, with its delay and its reverberation, is over.

    A singer who comes in before the room is quiet opens it too, and keeps the start of their first note.
    """

    def __init__(self, stimulus: Sound, rate: int, claimed_delay: float) -> None:
        self._rate = rate
        self._claimed_delay = claimed_delay
        self._deadline = (1.05 * stimulus.duration + 5) * rate
        self._ending = narrow(stimulus.samples[-round(WINDOW * stimulus.rate) :], stimulus.rate)
        self._recent = _Recent(round((WINDOW + LONGEST_DELAY + 3) * rate))
        self._played: int | None = None  # the frame at which the driver was given the last sample
        self._over: int | None = None  # the frame at which that sample reached the microphone
        self._next_look = 0
        self._frame = round(FRAME * rate)
        self._noise = np.full(2, -np.inf)
        self.start: int | None = None
        """The first frame that was let through."""

    @property
    def overdue(self) -> bool:
        return self._played is None and self._recent.end > self._deadline

    def played(self) -> None:
        self._played = self._recent.end

    def push(self, block: Samples) -> list[Samples]:
        if self.start is not None:
            return [block]
        self._recent.add(block)
        if self._recent.end - len(block) < LEAD_SILENCE * self._rate <= self._recent.end:
            self._noise = np.median(self._levels(self._recent.since(0)), axis=0)
        if self._played is None or self._recent.end < self._next_look:
            return []
        self._next_look = self._recent.end + round(0.1 * self._rate)
        self._over = self._over or self._find_end(self._played)
        if self._over:
            self.start = self._find_quiet(self._over)
        return [] if self.start is None else [self._recent.since(self.start)]

    def _find_end(self, played: int) -> int | None:
        length = round(len(self._ending) * self._rate / RATE)
        first = played - length - round(0.2 * self._rate)  # `played` is known only to a block or two
        if self._recent.end - first < LONGEST_DELAY * self._rate:  # a short sound may not have arrived yet
            return None
        delay = rough_delay(self._ending, narrow(self._recent.since(first), self._rate))
        end = played + round(self._claimed_delay * self._rate)
        if delay is not None:
            end = first + length + round(delay * self._rate)
        return end if self._recent.end >= end + 0.15 * self._rate else None

    def _find_quiet(self, over: int) -> int | None:
        before = 10
        levels = self._levels(self._recent.since(over - before * self._frame))
        levels, drops = levels[before:], levels[:before].max(axis=0) - levels[before:]
        drop = drops[:, 0]
        quiet = (drop > DIED_AWAY) | ((levels < self._noise + 3).all(axis=1) & (drop > 20))
        settled = np.flatnonzero(quiet[:-2] & quiet[1:-1] & quiet[2:])
        # What falls more slowly than any room is not the room's echo: it is its noise, or the singer.
        held = np.flatnonzero(drop < SLOWEST_DECAY * FRAME * np.arange(len(drop)) - 6)
        if len(settled):
            return over + self._frame * int(settled[0])
        return over + self._frame * int(drops[: held[0] + 1].sum(axis=1).argmax()) if len(held) else None

    def _levels(self, audio: Samples) -> Floats:
        """Each frame's whole level, and its strongest partial's: an echo no louder than the noise is still a note."""
        frames = audio[: len(audio) // self._frame * self._frame].reshape(-1, self._frame, audio.shape[1])
        spectra = np.abs(np.fft.rfft(frames * np.hanning(self._frame)[:, None], axis=1)) ** 2
        partial = spectra[:, round(RUMBLE_HZ * FRAME) :].max(axis=(1, 2))
        return np.asarray(10 * np.log10(np.column_stack([frames.var(axis=1).sum(axis=1), partial]) + 1e-20), float)


class LeakWatch:
    """Listens all through a sing-along for its ticks in the microphone.

    The notes themselves would not do, as a good singer sounds too much like them.
    """

    def __init__(self, ticks: Sequence[float], rate: int) -> None:
        """`ticks` are the times at which `tick` was played, with seeds from 0."""
        self._ticks = deque(enumerate(ticks))
        self._rate = rate
        self._recent = _Recent(round((LONGEST_DELAY + 1) * rate))
        self._last: Floats | None = None
        self._agreements: deque[Floats] = deque(maxlen=3)
        self.found = False

    def push(self, block: Samples) -> None:
        self._recent.add(block)
        self._look(self._recent.end / self._rate - LONGEST_DELAY)

    def flush(self) -> None:
        self._look(self._recent.end / self._rate - 0.1)

    def _look(self, until: float) -> None:
        while self._ticks and self._ticks[0][1] < until:
            seed, time = self._ticks.popleft()
            path = response(tick(RATE, seed), narrow(self._recent.since(round(time * self._rate)), self._rate))
            if self._last is not None:
                self._agreements.append(agreement(self._last, path))
                self.found |= bool(sum(self._agreements, np.zeros(1)).max() > LEAKS)
            self._last = path
