"""Finds a sound that was played in what a microphone recorded."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from realtime.sound import Samples
from scoring.notes import Floats

RATE = 8000
"""Every device has this band."""
LONGEST_DELAY = 1.5
DELAYS = round(LONGEST_DELAY * RATE)
PROMINENT = 7.0


@dataclass(frozen=True)
class Echo:
    delay: float
    prominence: float
    """The correlation's peak over its surroundings. Chance gives up to about 5."""

    @property
    def found(self) -> bool:
        return self.prominence >= PROMINENT


def narrow(samples: Samples, rate: int) -> Samples:
    return np.asarray(soxr.resample(samples, rate, RATE), dtype=np.float32)


def response(played: Samples, recorded: Samples) -> Floats:
    """The path from the speaker to each channel, as (delay, channels). Both start together and are at `RATE`.

    Only phase is compared (GCC-PHAT), so a hum or a singer counts for no more than the few frequencies it holds.
    """
    size = _transform_size(played, recorded)
    reference = np.fft.rfft(played, size)[:, None]
    power = np.abs(reference) ** 2
    weight = power / (power + 0.01 * power.max())
    cross = np.fft.rfft(recorded, size, axis=0) * reference.conj()
    return np.asarray(np.fft.irfft(weight * cross / (np.abs(cross) + 1e-20), size, axis=0)[:DELAYS], dtype=float)


def find_echo(played: Samples, recorded: Samples) -> Echo:
    """The direct sound of a burst of noise, on the channel where it is clearest."""
    near = np.arange(RATE // 1000, RATE // 100)
    echoes = []
    for path in np.abs(response(played, recorded)).T:
        peak = int(path.argmax())
        around = path.take(np.r_[peak - near, peak + near], mode="wrap")
        echoes.append(Echo(peak / RATE, float(path[peak] / (np.sqrt(np.mean(around**2)) + 1e-20))))
    return max(echoes, key=lambda echo: echo.prominence)


def agreement(first: Floats, second: Floats) -> Floats:
    """The correlation of two responses in each tenth of a second of delay, as (stretches, channels).

    Two different bursts give the same response, reverberation and all, only if both really came through the room.
    They may be 2 ms apart, as a speaker and a microphone may each have a clock of their own.
    """
    size, slip = RATE // 10, RATE // 500
    one, other = (sliding_window_view(path, size, axis=0)[:: size // 2] for path in (first, second))
    products = np.fft.irfft(np.fft.rfft(one, 1024) * np.fft.rfft(other, 1024).conj())
    best = np.roll(products, slip, axis=-1)[..., : 2 * slip + 1].max(axis=-1)
    return np.asarray(best / (np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1) + 1e-20))


def rough_delay(played: Samples, recorded: Samples) -> float | None:
    """The delay at which the recording most resembles the sound, if it does at all.

    It is less exact than `find_echo` and a singer can fool it, but it finds even a plain tone in a noisy room.
    """
    size = _transform_size(played, recorded)
    cross = np.fft.rfft(recorded, size, axis=0) * np.fft.rfft(played, size).conj()[:, None]
    correlation = np.abs(np.fft.irfft(cross, size, axis=0)[:DELAYS])
    likeness = correlation / (np.linalg.norm(played) * np.linalg.norm(recorded, axis=0) + 1e-20)
    return int(likeness.max(axis=1).argmax()) / RATE if likeness.max() > 0.1 else None


def _transform_size(played: Samples, recorded: Samples) -> int:
    return 1 << (len(played) + max(len(recorded), DELAYS)).bit_length()
