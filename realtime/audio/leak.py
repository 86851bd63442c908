"""Keeps what the speaker plays from being scored as singing.

When the singer follows the stimulus, `StimulusGate` discards the audio until the stimulus has died away. When they sing
along, nothing can be discarded, so `LeakWatch` only notices whether the stimulus reaches the microphone.

Blocks are shaped (frames, channels), where a frame is one sample of every channel. The numbers are our own choices.
tests/realtime/audio/test_leak.py tries them in simulated rooms.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from realtime.audio.echo import LONGEST_DELAY, RATE, agreement, narrow, response, rough_delay
from realtime.sound import Samples, Sound
from realtime.synth.stimuli import TICK, tick
from scoring.notes import Floats

WINDOW = 4.0
"""Seconds at the end of the stimulus that are looked for in the microphone."""
SLICE = 0.04
"""Seconds of audio in each measurement of level."""
RUMBLE_HZ = 150
"""The strongest partial is looked for above this."""
SLOWEST_DECAY = 25.0
"""The slowest that an echo fades, in dB a second: a room with a reverberation time of 2.4 s."""
DIED_AWAY = 80.0
"""An echo that has fallen by this many dB is over, even if the room's noise is lower still."""
LEAD_SILENCE = 0.3
"""Seconds of silence with which a stimulus begins. They show the room's noise, and wake a sleeping speaker."""
LEAKS = 1.4
"""The stimulus leaks if `_AGREEMENTS_SUMMED` agreements in a row, each of at most 1, add up to more than this."""
_AGREEMENTS_SUMMED = 3

# Finding the end of the stimulus. Times are in seconds.
_OVERDUE_RATIO, _OVERDUE_GRACE = 1.05, 5  # a speaker gets this many times the stimulus's length, and this much more
_BETWEEN_LOOKS = 0.1
_PLAYED_UNCERTAINTY = 0.2  # when the driver was given the last sample is known only to a block or two
_HEARD_PAST_END = 0.15  # the audio after the end that is needed before its decay is judged
_AUDIBLE = 1e-3
_UNLIKE_A_SINGER = 0.45  # real singers who match a short note mostly stay below this likeness, and echoes above it
_GATE_SPARE, _WATCH_SPARE = 3, 1  # audio that is kept beyond what the longest delay needs

# Finding the quiet after it.
_SLICES_BEFORE_END = 10  # the fall in level is measured from the loudest of these
_NEAR_NOISE_DB = 3  # a level within this of the room's noise is quiet,
_LEAST_FALL_DB = 20  # provided that it has fallen by this much
_DECAY_MARGIN_DB = 6  # how far an echo may stay above the slowest decay


class _Recent:
    """Keeps at least the last `keep` frames of a stream. Frames are numbered from the stream's start up to `end`."""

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
        """The audio from `frame` to the end, with silence for any part that is too old or precedes the stream."""
        audio = np.concatenate(self._blocks)[max(frame - self._start, 0) :]
        return np.pad(audio, ((max(self._start - frame, 0), 0), (0, 0)))


class StimulusGate:
    """Holds back a microphone's audio until the stimulus, with its delay and its reverberation, is over.

    A singer who comes in before the room is quiet opens it too, and keeps the start of their first note.
    `claimed_delay`, the driver's figure for the round trip in seconds, is used if the microphone can't hear the
    stimulus, as with headphones.
    """

    def __init__(self, stimulus: Sound, rate: int, claimed_delay: float) -> None:
        self._rate = rate
        self._claimed_delay = claimed_delay
        self._deadline = (_OVERDUE_RATIO * stimulus.duration + _OVERDUE_GRACE) * rate
        self._ending = narrow(stimulus.samples[-round(WINDOW * stimulus.rate) :], stimulus.rate)
        self._sounding_seconds = len(self._ending) / RATE - int(np.argmax(np.abs(self._ending) > _AUDIBLE)) / RATE
        self._recent = _Recent(round((WINDOW + LONGEST_DELAY + _GATE_SPARE) * rate))
        self._played: int | None = None  # the frame at which the driver was given the last sample
        self._over: int | None = None  # the frame at which that sample reached the microphone
        self._next_look = 0
        self._slice = round(SLICE * rate)
        self._noise = np.full(2, -np.inf)  # the room's two `_levels` before the stimulus
        self.start: int | None = None
        """The first frame that was let through."""

    @property
    def overdue(self) -> bool:
        """Whether the speaker should have finished long ago, and has not."""
        return self._played is None and self._recent.end > self._deadline

    def played(self, frames_ago: int = 0) -> None:
        """Note that the driver has just been given the stimulus's last sample."""
        self._played = self._recent.end - frames_ago

    def push(self, block: Samples) -> list[Samples]:
        """Return the audio that may pass: none while it is shut, all since `start` as it opens, then each block."""
        if self.start is not None:
            return [block]
        self._recent.add(block)
        lead_silence_ends = self._recent.end - len(block) < LEAD_SILENCE * self._rate <= self._recent.end
        if lead_silence_ends:
            self._noise = np.median(self._levels(self._recent.since(0)), axis=0)
        if self._played is None or self._recent.end < self._next_look:
            return []
        self._next_look = self._recent.end + round(_BETWEEN_LOOKS * self._rate)
        self._over = self._over or self._find_end(self._played)
        if self._over:
            self.start = self._find_quiet(self._over)
        return [] if self.start is None else [self._recent.since(self.start)]

    def _find_end(self, played: int) -> int | None:
        """The frame at which the stimulus's last sample reached the microphone, or None if it is too soon to tell."""
        length = round(len(self._ending) * self._rate / RATE)
        first = played - length - round(_PLAYED_UNCERTAINTY * self._rate)
        if self._recent.end - first < LONGEST_DELAY * self._rate:  # a short sound may not have arrived yet
            return None
        recorded = narrow(self._recent.since(first), self._rate)
        delay = rough_delay(self._ending, recorded)
        if delay is not None and delay - _PLAYED_UNCERTAINTY - self._claimed_delay > self._sounding_seconds:
            delay = rough_delay(self._ending, recorded, _UNLIKE_A_SINGER)  # it came after the end, as an answer would
        end = played + round(self._claimed_delay * self._rate)
        if delay is not None:
            end = first + length + round(delay * self._rate)
        return end if self._recent.end >= end + _HEARD_PAST_END * self._rate else None

    def _find_quiet(self, over: int) -> int | None:
        """The frame from which to listen, given that the stimulus was `over`, or None while its echo is fading."""
        levels = self._levels(self._recent.since(over - _SLICES_BEFORE_END * self._slice))
        loudest, levels = levels[:_SLICES_BEFORE_END].max(axis=0), levels[_SLICES_BEFORE_END:]
        falls = loudest - levels
        whole_fall = falls[:, 0]

        near_noise = (levels < self._noise + _NEAR_NOISE_DB).all(axis=1)
        quiet = (whole_fall > DIED_AWAY) | (near_noise & (whole_fall > _LEAST_FALL_DB))
        three_quiet_in_a_row = np.flatnonzero(quiet[:-2] & quiet[1:-1] & quiet[2:])
        if len(three_quiet_in_a_row):
            return over + self._slice * int(three_quiet_in_a_row[0])

        # What falls more slowly than any room is not the room's echo: it is its noise, or the singer.
        slowest_fall = SLOWEST_DECAY * SLICE * np.arange(len(whole_fall))
        held = np.flatnonzero(whole_fall < slowest_fall - _DECAY_MARGIN_DB)
        if not len(held):
            return None
        quietest_until_then = int(falls[: held[0] + 1].sum(axis=1).argmax())
        return over + self._slice * quietest_until_then

    def _levels(self, audio: Samples) -> Floats:
        """The level in dB of each slice as a whole, and of its strongest partial, shaped (slices, 2).

        The second is needed because an echo that is no louder than the noise can still be heard as a note.
        """
        slices = audio[: len(audio) // self._slice * self._slice].reshape(-1, self._slice, audio.shape[1])
        spectra = np.abs(np.fft.rfft(slices * np.hanning(self._slice)[:, None], axis=1)) ** 2
        partial = spectra[:, round(RUMBLE_HZ * SLICE) :].max(axis=(1, 2))
        whole = slices.var(axis=1).sum(axis=1)
        return np.asarray(10 * np.log10(np.column_stack([whole, partial]) + 1e-20), float)


class LeakWatch:
    """Listens all through a sing-along for its ticks in the microphone.

    The notes themselves would not do, as a good singer sounds too much like them.
    """

    def __init__(self, ticks: Sequence[float], rate: int) -> None:
        """`ticks` are the times in seconds at which `tick` was played. Each one's index is its seed."""
        self._ticks = deque(enumerate(ticks))
        self._rate = rate
        self._recent = _Recent(round((LONGEST_DELAY + _WATCH_SPARE) * rate))
        self._last: Floats | None = None
        self._agreements: deque[Floats] = deque(maxlen=_AGREEMENTS_SUMMED)
        self.found = False
        """Whether the ticks have been heard in the microphone."""

    def push(self, block: Samples) -> None:
        self._recent.add(block)
        self._look(self._recent.end / self._rate - LONGEST_DELAY)

    def flush(self) -> None:
        """At the end of the take, look for the last ticks without waiting for the longest delay."""
        self._look(self._recent.end / self._rate - TICK)

    def _look(self, until: float) -> None:
        """For each tick played before `until` seconds, compare the room's response with that to the tick before."""
        while self._ticks and self._ticks[0][1] < until:
            seed, time = self._ticks.popleft()
            path = response(tick(RATE, seed), narrow(self._recent.since(round(time * self._rate)), self._rate))
            if self._last is not None:
                self._agreements.append(agreement(self._last, path))
                summed = sum(self._agreements, np.zeros(1))
                self.found |= bool(summed.max() > LEAKS)
            self._last = path
