"""Decides where a recall begins: when what was played has died away, or when the singer comes in if that is sooner.

Blocks are shaped (frames, channels), where a frame is one sample of every channel. The numbers are our own choices.
tests/realtime/audio/test_gate.py tries them in simulated rooms.
"""

import math

import numpy as np

from realtime.audio.echo import LONGEST_DELAY, RATE, narrow, rough_delay
from realtime.audio.recent import Recent
from realtime.playback.remover import Remover
from realtime.sound import Samples, Sound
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

# Finding the end of the stimulus. Times are in seconds.
_OVERDUE_RATIO, _OVERDUE_GRACE = 1.05, 5  # a speaker gets this many times the stimulus's length, and this much more
_BEGINS = (-5.0, 6.0)  # by the microphone's clock, as either device may be slow to start
_BACKING_LEARNT = 1.2  # until then it would be left in, and the audio waits
_BETWEEN_LOOKS = 0.1
_PLAYED_UNCERTAINTY = 0.2  # when the driver was given the last sample is known only to a block or two
_HEARD_PAST_END = 0.15  # the audio after the end that is needed before its decay is judged
_AUDIBLE = 1e-3
_UNLIKE_A_SINGER = 0.45  # real singers who match a short note mostly stay below this likeness, and echoes above it
_MISSING = 0.01  # of the power that an echo would have
_SPARE = 3  # audio that is kept beyond what the longest delay needs

# Finding the quiet after it.
_SLICES_BEFORE_END = 10  # the fall in level is measured from the loudest of these
_NEAR_NOISE_DB = 3  # a level within this of the room's noise is quiet,
_LEAST_FALL_DB = 20  # provided that it has fallen by this much
_DECAY_MARGIN_DB = 6  # how far an echo may stay above the slowest decay

# Finding a singer who came in before that.
_ABOVE_NOISE_DB = 12
_LONGEST_BREATH = 0.6  # a longer pause parts humming along from the recall
_LEAST_CLEAR = 0.5  # for this long the stimulus must have sounded with nothing heard, or what is heard may be its echo
_BEFORE_ENTRY = 0.15


class StimulusGate:
    """Takes the `sound` out of a microphone's audio, and holds that back until the part before the singing is over.

    A plain tone can't always be found and taken out, so the gate also waits for any reverberation to end.
    `claimed_delay`, the driver's figure for the round trip in seconds, is used if the microphone can't hear the
    stimulus, as with headphones.
    """

    def __init__(self, sound: Sound, rate: int, claimed_delay: float) -> None:
        self._stimulus = stimulus = sound.before_singing()
        self._goes_on = sound.listen_from is not None  # under the singing
        self._remover = Remover(sound, rate, begins=_BEGINS, held_until=math.inf, sung_over=self._goes_on)
        self._rate = rate
        self._claimed_delay = claimed_delay
        self._deadline = (_OVERDUE_RATIO * stimulus.duration + _OVERDUE_GRACE) * rate
        self._ending = narrow(stimulus.samples[-round(WINDOW * stimulus.rate) :], stimulus.rate)
        self._sounding_seconds = len(self._ending) / RATE - int(np.argmax(np.abs(self._ending) > _AUDIBLE)) / RATE
        self._recent = Recent(round((WINDOW + LONGEST_DELAY + _SPARE) * rate))
        self._frames = 0  # pushed so far, of which the remover may be holding some back
        self._played: int | None = None  # the frame at which the driver was given the last sample
        self._over: int | None = None  # the frame at which that sample reached the microphone
        self._next_look = 0
        self._may_be_an_echo = False  # the stimulus seems to be heard, and could not be taken out
        self._slice = round(SLICE * rate)
        self._noise = np.full(2, -np.inf)  # the room's two `_levels` before the stimulus
        self.start: int | None = None
        """The first frame that was let through."""

    @property
    def overdue(self) -> bool:
        """Whether the speaker should have finished long ago, and has not."""
        return self._played is None and self._frames > self._deadline

    def played(self, frames_ago: int = 0) -> None:
        """Note that the driver has just been given the stimulus's last sample."""
        self._played = self._frames - frames_ago
        latest_start = self._played / self._rate - self._stimulus.duration + LONGEST_DELAY
        self._remover.begins = (_BEGINS[0], latest_start)

    def push(self, block: Samples) -> list[Samples]:
        """Return the audio that may pass: none while it is shut, all since `start` as it opens, then each block."""
        self._frames += len(block)
        held_on = self._claimed_delay + (_BACKING_LEARNT if self._goes_on and self._remover.began is not None else 0)
        if self._played is not None and self._frames >= self._played + held_on * self._rate:
            self._remover.held_until = 0
        block = self._remover.push(block)
        if not len(block):
            return []
        if self.start is not None:
            return [block]
        self._recent.add(block)
        if self._recent.end - len(block) < LEAD_SILENCE * self._rate <= self._recent.end:
            lead_silence = self._recent.since(0)[: round(LEAD_SILENCE * self._rate)]
            self._noise = np.median(self._levels(lead_silence), axis=0)
        if self._played is None or self._recent.end < max(self._next_look, self._played):
            return []
        self._next_look = self._recent.end + round(_BETWEEN_LOOKS * self._rate)
        self._over = self._over or self._find_end(self._played)
        if self._over and (quiet := self._find_quiet(self._over)) is not None:
            self.start = self._find_entry(self._over, quiet)
        return [] if self.start is None else [self._recent.since(self.start)]

    def _find_end(self, played: int) -> int | None:
        """The frame at which the stimulus's last sample reached the microphone, or None if it is too soon to tell."""
        if self._remover.began is not None:
            end = round((self._remover.began + self._stimulus.duration) * self._rate)
            return end if self._recent.end >= end + _HEARD_PAST_END * self._rate else None
        length = round(len(self._ending) * self._rate / RATE)
        first = played - length - round(_PLAYED_UNCERTAINTY * self._rate)
        if self._recent.end - first < LONGEST_DELAY * self._rate:  # a short sound may not have arrived yet
            return None
        recorded = narrow(self._recent.since(first), self._rate)
        delay = rough_delay(self._ending, recorded)
        if delay is not None and delay - _PLAYED_UNCERTAINTY - self._claimed_delay > self._sounding_seconds:
            # It came after the end, as an answer would. The upper harmonics tell a voice best, so they are stressed.
            delay = rough_delay(np.diff(self._ending), np.diff(recorded, axis=0), _UNLIKE_A_SINGER)
        if delay is not None and self._lacks_its_opening(recorded[round(delay * RATE) :]):
            delay = None
        self._may_be_an_echo = delay is not None
        end = played + round(self._claimed_delay * self._rate)
        if delay is not None:
            end = first + length + round(delay * self._rate)
        return end if self._recent.end >= end + _HEARD_PAST_END * self._rate else None

    def _lacks_its_opening(self, recorded: Samples) -> bool:
        """Whether what resembles the stimulus was silent as that began, and so is a singer."""
        first = len(self._ending) - round(self._sounding_seconds * RATE)
        opening = slice(first, first + round(min(_LEAST_CLEAR, self._sounding_seconds / 3) * RATE))
        whole = slice(first, len(self._ending))
        if len(recorded) < opening.stop:
            return False
        heard, played = (each[opening].var() / (each[whole].var() + 1e-20) for each in (recorded, self._ending))
        return bool(heard < _MISSING * played)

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

    def _find_entry(self, over: int, quiet: int) -> int:
        """The frame before a phrase that was under way when the stimulus ended, or `quiet` if there was none."""
        slices = min(round(WINDOW / SLICE), int(self._stimulus.duration / SLICE))
        first = over - slices * self._slice
        partials = self._levels(self._recent.since(first)[: over - first])[:, 1]
        floor = max(self._noise[1], np.percentile(partials, 10), partials.max() - DIED_AWAY)
        heard = np.flatnonzero(partials > floor + _ABOVE_NOISE_DB)
        pauses = np.flatnonzero(np.diff(heard, prepend=-slices, append=slices) > _LONGEST_BREATH / SLICE)
        if not len(heard) or pauses[-1] == len(heard):
            return quiet
        entry = int(heard[pauses[-1]])
        played = (
            np.abs(self._ending[len(self._ending) - round(slices * SLICE * RATE) :]).reshape(slices, -1).max(axis=1)
        )
        unheard = np.setdiff1d(np.flatnonzero(played[:entry] > _AUDIBLE), heard)
        if len(unheard) * SLICE < _LEAST_CLEAR or self._may_be_an_echo:
            return quiet
        return first + entry * self._slice - round(_BEFORE_ENTRY * self._rate)

    def _levels(self, audio: Samples) -> Floats:
        """The level in dB of each slice as a whole, and of its strongest partial, shaped (slices, 2).

        The second is needed because an echo that is no louder than the noise can still be heard as a note.
        """
        slices = audio[: len(audio) // self._slice * self._slice].reshape(-1, self._slice, audio.shape[1])
        spectra = np.abs(np.fft.rfft(slices * np.hanning(self._slice)[:, None], axis=1)) ** 2
        partial = spectra[:, round(RUMBLE_HZ * SLICE) :].max(axis=(1, 2))
        whole = slices.var(axis=1).sum(axis=1)
        return np.asarray(10 * np.log10(np.column_stack([whole, partial]) + 1e-20), float)
