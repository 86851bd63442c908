"""Finds a sound that was played in what a microphone recorded.

`played` is always shaped (samples,) and `recorded` (samples, channels). Both are at `RATE`, and start at the same
moment. The numbers are our own choices.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from realtime.sound import Samples
from scoring.notes import Floats

RATE = 8000
"""Sounds are compared at this rate, in Hz, since every device passes the band below 4 kHz."""
LONGEST_DELAY = 1.5
"""The longest delay from speaker to microphone that is looked for, in seconds."""
DELAYS = round(LONGEST_DELAY * RATE)
PROMINENT = 7.0
"""The least `Echo.prominence` that counts as found: safely above what chance gives."""

_WEAK_POWER = 0.01  # frequencies that were played with under this share of the strongest one's power count for little
_SURROUNDINGS = np.arange(RATE // 1000, RATE // 100)  # the samples from 1 to 10 ms away from a peak
_STRETCH = RATE // 10  # responses are compared 100 ms at a time
_STRETCH_SLIP = RATE // 500  # 2 ms
_STRETCH_TRANSFORM = 1024  # the first power of two that holds a stretch and its slip
_LEAST_LIKENESS = 0.1  # the normalised correlation above which a recording resembles a sound
_TINY = 1e-20  # keeps silence from dividing by zero


@dataclass(frozen=True)
class Echo:
    delay: float
    """In seconds."""
    prominence: float
    """The response's peak divided by the RMS of its surroundings. Chance gives up to about 5."""

    @property
    def found(self) -> bool:
        return self.prominence >= PROMINENT


def narrow(samples: Samples, rate: int) -> Samples:
    """Resample from `rate` to `RATE`."""
    return np.asarray(soxr.resample(samples, rate, RATE), dtype=np.float32)


def response(played: Samples, recorded: Samples) -> Floats:
    """Estimate the impulse response from the speaker to each channel, shaped (DELAYS, channels).

    Only phase is compared (GCC-PHAT), so a hum or a singer counts for no more than the few frequencies it holds.
    """
    size = _transform_size(played, recorded)
    reference = np.fft.rfft(played, size)[:, None]
    power = np.abs(reference) ** 2
    weight = power / (power + _WEAK_POWER * power.max())
    cross = np.fft.rfft(recorded, size, axis=0) * reference.conj()
    weighted_phase = weight * cross / (np.abs(cross) + _TINY)
    return np.asarray(np.fft.irfft(weighted_phase, size, axis=0)[:DELAYS], dtype=float)


def find_echo(played: Samples, recorded: Samples) -> Echo:
    """Find when a burst of noise reached the microphone, on the channel where it is clearest."""
    echoes = []
    for path in np.abs(response(played, recorded)).T:
        peak = int(path.argmax())
        around = path.take(np.r_[peak - _SURROUNDINGS, peak + _SURROUNDINGS], mode="wrap")
        around_rms = np.sqrt(np.mean(around**2))
        echoes.append(Echo(peak / RATE, float(path[peak] / (around_rms + _TINY))))
    return max(echoes, key=lambda echo: echo.prominence)


def agreement(first: Floats, second: Floats) -> Floats:
    """The correlation of two responses in each tenth of a second of delay, as (stretches, channels).

    Two different bursts give the same response, reverberation and all, only if both really came through the room.
    They may be 2 ms apart, as a speaker and a microphone may each have a clock of their own.
    """
    one, other = (sliding_window_view(path, _STRETCH, axis=0)[:: _STRETCH // 2] for path in (first, second))
    correlation = np.fft.irfft(np.fft.rfft(one, _STRETCH_TRANSFORM) * np.fft.rfft(other, _STRETCH_TRANSFORM).conj())
    within_slip = np.roll(correlation, _STRETCH_SLIP, axis=-1)[..., : 2 * _STRETCH_SLIP + 1]
    norms = np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1)
    return np.asarray(within_slip.max(axis=-1) / (norms + _TINY))


def rough_delay(played: Samples, recorded: Samples, least_likeness: float = _LEAST_LIKENESS) -> float | None:
    """The delay in seconds at which the recording most resembles the sound, or None if it never does.

    It is less exact than `find_echo` and a singer can fool it, but it finds even a plain tone in a noisy room.
    """
    size = _transform_size(played, recorded)
    cross = np.fft.rfft(recorded, size, axis=0) * np.fft.rfft(played, size).conj()[:, None]
    correlation = np.abs(np.fft.irfft(cross, size, axis=0)[:DELAYS])
    likeness = correlation / (np.linalg.norm(played) * np.linalg.norm(recorded, axis=0) + _TINY)
    return int(likeness.max(axis=1).argmax()) / RATE if likeness.max() > least_likeness else None


def _transform_size(played: Samples, recorded: Samples) -> int:
    """A power of two that is long enough for the correlation not to wrap round."""
    return 1 << (len(played) + max(len(recorded), DELAYS)).bit_length()
