"""Keeps what the speaker plays from being scored as singing."""

from collections import deque

import numpy as np

from realtime.echo import LONGEST_DELAY, RATE, find_echo, narrow, rough_delay
from realtime.sound import Sound
from realtime.transcription import Samples

WINDOW = 4.0
"""Seconds of the played sound that are searched for at a time."""
FRAME = 0.04
SLOWEST_DECAY = 30.0
"""In dB a second: a room with a reverberation time of 2 s."""
DIED_AWAY = 55.0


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
        size, before = round(FRAME * self._rate), 10
        audio = self._recent.since(over - before * size)
        frames = audio[: len(audio) // size * size].reshape(-1, size, audio.shape[1])
        level = 10 * np.log10(frames.var(axis=1).sum(axis=1) + 1e-20)
        drop = level[:before].max() - level[before:]
        # What falls more slowly than any room is not the room: it is the noise floor, or the singer.
        done = (drop > DIED_AWAY) | (drop < SLOWEST_DECAY * FRAME * np.arange(len(drop)) - 4)
        if not done.any():
            return None
        return over + size * int(drop[: done.argmax() + 1].argmax())


class LeakWatch:
    """Listens all through a sing-along for the played sound in the microphone."""

    def __init__(self, sound: Sound, rate: int, count_in: float) -> None:
        """`count_in` is the time of the first note. The ticks before it show a leak far better than notes do."""
        self._played = narrow(sound.samples, sound.rate)
        self._rate = rate
        self._recent = _Recent(round((WINDOW + LONGEST_DELAY + 1) * rate))
        self._span = (max(count_in - WINDOW, 0), count_in)
        self.found = False

    def push(self, block: Samples) -> None:
        self._recent.add(block)
        if self._recent.end >= (self._span[1] + LONGEST_DELAY) * self._rate:
            self._look()

    def flush(self) -> None:
        while self._recent.end > (self._span[0] + 0.2) * self._rate:
            self._look()

    def _look(self) -> None:
        start, end = self._span
        self._span = (end, end + WINDOW)
        played = self._played[round(start * RATE) : round(end * RATE)]
        if played.any():
            recorded = narrow(self._recent.since(round(start * self._rate)), self._rate)
            self.found |= find_echo(played, recorded).found
