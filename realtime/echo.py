"""Finds a sound that was played in what a microphone recorded."""

from dataclasses import dataclass

import numpy as np
import soxr

from realtime.transcription import Samples
from scoring.notes import Floats

RATE = 8000
"""Every device has this band."""
LONGEST_DELAY = 1.5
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


def find_echo(played: Samples, recorded: Samples) -> Echo:
    """Look for this very waveform in each channel. Both start at the same moment and are at `RATE`.

    Only phase is compared (GCC-PHAT). A copy then gives one sharp peak, whatever the speaker did to its spectrum,
    while a singer on the same notes gives a broad ripple.
    """
    size = _transform_size(played, recorded)
    reference = np.fft.rfft(_taper(played), size)
    power = np.abs(reference) ** 2
    weight = power / (power + 1e-4 * power.max() + 1e-20)
    echoes = []
    for channel in recorded.T:
        cross = np.fft.rfft(_taper(channel), size) * reference.conj()
        correlation = np.abs(np.fft.irfft(weight * cross / (np.abs(cross) + 1e-20), size))
        peak = int(correlation[: round(LONGEST_DELAY * RATE)].argmax())
        near = np.arange(RATE // 1000, RATE // 100)
        around = correlation.take(np.r_[peak - near, peak + near], mode="wrap")
        echoes.append(Echo(peak / RATE, float(correlation[peak] / (np.sqrt(np.mean(around**2)) + 1e-20))))
    return max(echoes, key=lambda echo: echo.prominence)


def rough_delay(played: Samples, recorded: Samples) -> float | None:
    """The delay at which the recording most resembles the sound, if it does at all.

    It is less exact than `find_echo` and a singer can fool it, but it finds even a plain tone in a noisy room.
    """
    size = _transform_size(played, recorded)
    cross = np.fft.rfft(recorded, size, axis=0) * np.fft.rfft(played, size).conj()[:, None]
    correlation = np.abs(np.fft.irfft(cross, size, axis=0)[: round(LONGEST_DELAY * RATE)])
    likeness = correlation / (np.linalg.norm(played) * np.linalg.norm(recorded, axis=0) + 1e-20)
    return int(likeness.max(axis=1).argmax()) / RATE if likeness.max() > 0.1 else None


def _transform_size(played: Samples, recorded: Samples) -> int:
    return 1 << (len(played) + max(len(recorded), round(LONGEST_DELAY * RATE))).bit_length()


def _taper(samples: Samples) -> Floats:
    """Fade both ends, or the two cuts would match each other."""
    index = np.arange(len(samples))
    edge = np.minimum(np.minimum(index, index[::-1]) / (0.02 * RATE), 1)
    return np.asarray(samples * np.sin(edge * np.pi / 2) ** 2, dtype=float)
