"""Silences what is left of an echo while nobody sings over it.

However faint that is, hearing does not depend on loudness, and would take the rest of a sung model for a singer.
What is left lies at the echo's own frequencies, and below it. A singer is louder there, or somewhere else.
The numbers are our own choices.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from realtime.sound import Samples

# The share of an echo's power at each frequency that may be left while someone sings along, and shares its frequencies.
_LEFT_UNDER_A_SINGER = 0.1
_POORLY_REMOVED = 0.01  # if less than this share of the echo was left, the mute is gentler in proportion
_GENTLEST = 0.05
_STEP_SECONDS = 0.008
_STEPS_HEARD = 4  # each step is judged by the spectrum of the last so many
_BINS = slice(2, 128)  # 60 Hz to 4 kHz
_ECHO_KEPT = 0.96  # of the echo's power at each step, so it falls 22 dB a second, as in a church
_SPREAD = 0.02  # the share of its whole power that a loudspeaker's distortion may put anywhere
# While nobody is meant to sing, these count as echo too: what a room may make of a note that it has hardly learnt,
_RESONANCE, _PLAYED_KEPT = 6.0, 0.85  # in power: over the room's mean gain; and at each step, so 90 dB a second
# and the room's noise, until the echo is too far under it to be heard as a note.
_OVER_THE_FLOOR, _UNDER_THE_FLOOR = 3.0, 200.0
_STAYS_OPEN = 0.3  # of the power that opens it
_NOISE_RISE = 1.002  # at each step: 1 dB a second
_NOISE_LIMITS = (1e-8, 1e-5)  # powers; silence would look like a dead microphone


def step_size(rate: int) -> int:
    return int(fft.next_fast_len(round(_STEP_SECONDS * rate), real=True))


class Mute:
    """For one channel. `sung_over` says whether someone is meant to be singing with the sound."""

    def __init__(self, rate: int, sung_over: bool) -> None:
        self._step, self._sung_over = step_size(rate), sung_over
        self._strictness = 1.0
        self._window = np.hanning(_STEPS_HEARD * self._step + 2)[1:-1].astype(np.float32)
        self._past = np.zeros((3, len(self._window) - self._step), np.float32)
        self._echo = self._played = np.zeros(1, np.float32)
        self._floor = np.inf
        self._steps_to_fill = _STEPS_HEARD  # until then, the window has zeros in it
        self._noise, self._gain = _NOISE_LIMITS[1], 1.0
        self._hiss = np.random.default_rng(0).standard_normal(rate, np.float32)
        self._frames = 0

    def expect(self, left: float) -> None:
        """Note the share of its power that was left of a stretch, such as a count-in. A soft singer needs it."""
        if self._sung_over:
            self._strictness = min(self._strictness, max(left / _POORLY_REMOVED, _GENTLEST))

    def apply(self, rest: Samples, echo: Samples, played: Samples) -> Samples:
        """`rest` is what the microphone heard less the predicted `echo`. Where it is muted, it becomes faint hiss.

        `played` is the sound itself, as loud as its echo is on the whole. Only at the end of a stream may they stop
        within a step.
        """
        length, frames = len(rest), np.arange(len(rest))
        stream = np.zeros((3, self._past.shape[1] + length + -length % self._step), np.float32)
        stream[:, : self._past.shape[1]], stream[:, self._past.shape[1] :][:, :length] = (
            self._past,
            (rest, echo, played),
        )
        self._past, self._frames = stream[:, -self._past.shape[1] :], self._frames + length
        windows = sliding_window_view(stream, len(self._window), axis=1)[:, :: self._step]
        gains, noises = self._follow(self._unexplained(windows), np.square(windows[0]).mean(axis=1).tolist())
        if min(gains) == 1:
            return rest
        edges = self._step * np.arange(len(gains))
        gain, noise = np.interp(frames, edges, gains), np.interp(frames, edges, noises)
        hiss = self._hiss.take(self._frames - length + frames, mode="wrap") * np.sqrt(noise)
        return np.asarray(gain * rest + (1 - gain) * hiss, np.float32)

    def _unexplained(self, windows: Samples) -> list[float]:
        """For each step, the power that the echo can't have left, against the most that distortion could add."""
        spectra = fft.rfft(windows * self._window)[..., _BINS]
        rest, echo, played = np.square(np.abs(spectra))
        heard = np.square(np.abs(spectra[0] + spectra[1]))
        rest = np.minimum(rest, heard)  # an echo that was predicted and never came is no singer
        self._echo = _ring_on(echo, self._echo, _ECHO_KEPT)
        whole = self._strictness * echo.sum(axis=1)
        if self._sung_over:
            left, anywhere = _LEFT_UNDER_A_SINGER * self._strictness * echo, _SPREAD * whole
        else:
            self._played = _ring_on(played, self._played, _PLAYED_KEPT)
            powers = np.where(np.arange(len(rest)) < self._steps_to_fill, np.inf, rest.sum(axis=1))
            floors = np.minimum.accumulate(np.append(self._floor, powers))[1:]
            self._floor, self._steps_to_fill = floors[-1], self._steps_to_fill - len(rest)
            left = np.maximum(echo, _RESONANCE * played)
            anywhere = _SPREAD * whole + np.minimum(_OVER_THE_FLOOR * floors, _UNDER_THE_FLOOR * whole)
        return list(map(float, (np.maximum(rest - left, 0).sum(axis=1) + 1e-12) / (anywhere + 1e-12)))

    def _follow(self, unexplained: list[float], powers: list[float]) -> tuple[list[float], list[float]]:
        """The gain, and the power of the room's noise: before the first step and after each."""
        gains, noises = [self._gain], [self._noise]
        for excess, power in zip(unexplained, powers, strict=True):
            self._gain = float(excess >= (_STAYS_OPEN if self._gain else 1))
            self._noise = max(min(self._noise * _NOISE_RISE, power, _NOISE_LIMITS[1]), _NOISE_LIMITS[0])
            gains.append(self._gain)
            noises.append(self._noise)
        return gains, noises


def _ring_on(powers: Samples, before: Samples, kept: float) -> Samples:
    """Let each step's spectrum fall no faster than by that share, in place. Return the last."""
    for step in powers:
        before = np.maximum(step, kept * before, out=step)
    return before
