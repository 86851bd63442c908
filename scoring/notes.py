"""The note matrix, the pitch contour and their units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Notes = NDArray[np.float64]
"""Shape (n, 3): onset in seconds, offset in seconds, fractional MIDI pitch."""

PITCH_CLASSES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


@dataclass(frozen=True, eq=False)
class Contour:
    """A pitch track: rising times in seconds, and Hz with 0 for unvoiced."""

    time: Floats
    hz: Floats


def hz_to_midi(hz: ArrayLike) -> Floats:
    return np.asarray(69 + 12 * np.log2(np.asarray(hz, dtype=float) / 440))


def midi_to_hz(pitch: ArrayLike) -> Floats:
    return np.asarray(440 * 2 ** ((np.asarray(pitch, dtype=float) - 69) / 12))


def midi_to_name(pitch: float) -> str:
    """The nearest note's name, with middle C as C4."""
    octave, pitch_class = divmod(round(pitch), 12)
    return f"{PITCH_CLASSES[pitch_class]}{octave - 1}"
