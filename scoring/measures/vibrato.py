"""Vibrato: a regular swing of a held note's pitch. The definition and every number in it are our own choices.

The rate is the strongest frequency from 3.5 to 9 Hz in the spectrum of the pitch curve. The extent is the amplitude of
a sine wave with the power found around that rate. Pitch trackers smooth fast movement, so from audio it may read low.
"""

from typing import NamedTuple

import numpy as np

from scoring.held_pitch import STEP, smooth
from scoring.notes import Floats

SLOWEST_HZ, FASTEST_HZ = 3.5, 9.0
TREND_SECONDS = 0.45
"""The mean over this long is taken off first, so that a scoop or a drift does not swamp the spectrum."""
MIN_FFT_SIZE = 4096
"""A shorter curve is padded to this many frames, which gives the rate in steps of 0.024 Hz."""
PEAK_HZ, PEAK_CYCLES = 1.0, 1.5
"""The peak reaches this far either side of the rate: in Hz, or in cycles over the whole note if that is wider."""

# A swing is a vibrato if it passes all three tests.
MIN_SHARE, QUICK_HZ = 0.5, 2
"""Its peak holds over this share of the power of all movement from `QUICK_HZ` up."""
MIN_CYCLES = 3
MIN_EXTENT = 10
"""Cents."""


class Vibrato(NamedTuple):
    rate: float
    """Hz."""
    extent: float
    """Cents either side of the centre."""


def find_vibrato(curve: Floats) -> Vibrato | None:
    """`curve` is in cents, one frame every `STEP`, as from `held_curve`. None if it has no vibrato.

    >>> time = np.arange(0, 3, STEP)
    >>> rate, extent = find_vibrato(40 * np.sin(2 * np.pi * 5 * time))
    >>> round(rate, 1), round(extent)
    (5.0, 40)
    """
    window = np.hanning(len(curve))
    size = max(MIN_FFT_SIZE, len(curve))
    hz = np.fft.rfftfreq(size, STEP)

    def power_about_mean(seconds: float) -> Floats:
        movement = curve - smooth(curve, seconds)
        return np.abs(np.fft.rfft(movement * window, size)) ** 2

    power = power_about_mean(TREND_SECONDS)
    in_range = (hz >= SLOWEST_HZ) & (hz <= FASTEST_HZ)
    rate = float(hz[in_range][power[in_range].argmax()])
    peak = np.abs(hz - rate) <= max(PEAK_HZ, PEAK_CYCLES / (STEP * len(curve)))
    cycles = rate * STEP * len(curve)
    if power[peak].sum() <= MIN_SHARE * power[hz >= QUICK_HZ].sum() or cycles < MIN_CYCLES:
        return None

    # The mean over exactly one cycle holds none of the swing, so taking it off leaves the swing at its full size.
    swing_power = power_about_mean(1 / rate)[peak].sum()
    power_of_one_cent = size * (window @ window) / 4  # of a sine wave of amplitude 1, by Parseval's theorem
    extent = float(np.sqrt(swing_power / power_of_one_cent))
    return Vibrato(rate, extent) if extent >= MIN_EXTENT else None
