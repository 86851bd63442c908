"""The note matrix, the pitch contour and their units.

Times are in seconds. Pitches are MIDI numbers, which count semitones: 60 is middle C, and 60.35 is 35 cents above it.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.errors import InputError

Floats = NDArray[np.float64]
Notes = NDArray[np.float64]
"""Shape (n, 3): onset in seconds, offset in seconds, fractional MIDI pitch."""
Indices = NDArray[np.intp]
"""Whole numbers: places in an array, or pitches rounded to semitones."""
Measures = dict[str, float | None]
"""Values by field name; None where a measure is undefined."""

# The columns of a note matrix.
ONSET: Final = 0
OFFSET: Final = 1
PITCH: Final = 2
TIMES: Final = slice(ONSET, OFFSET + 1)

OCTAVE = 12
"""In semitones."""
CENTS_PER_SEMITONE = 100
MS_PER_SECOND = 1000
A4_MIDI, A4_HZ = 69, 440
"""Concert pitch, which ties MIDI numbers to frequencies."""

# Our limits on a note matrix. A value beyond them is most likely in another unit.
MAX_SECONDS = 1e6
MAX_PITCH = 128
"""MIDI's highest note, 127, with room to be sharp."""

PITCH_CLASSES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


@dataclass(frozen=True, eq=False)
class Contour:
    """A pitch track, as two arrays of shape (frames,): rising times in seconds, and Hz with 0 for unvoiced."""

    time: Floats
    hz: Floats


def hz_to_midi(hz: ArrayLike) -> Floats:
    """Fractional MIDI pitches, in the shape of `hz`, which must be positive.

    >>> hz_to_midi([220, 440]).tolist()
    [57.0, 69.0]
    """
    octaves_above_a4 = np.log2(np.asarray(hz, dtype=float) / A4_HZ)
    return np.asarray(A4_MIDI + OCTAVE * octaves_above_a4)


def midi_to_hz(pitch: ArrayLike) -> Floats:
    """Frequencies in equal temperament, in the shape of `pitch`.

    >>> midi_to_hz([57, 69]).tolist()
    [220.0, 440.0]
    """
    octaves_above_a4 = (np.asarray(pitch, dtype=float) - A4_MIDI) / OCTAVE
    return np.asarray(A4_HZ * 2**octaves_above_a4)


def midi_to_name(pitch: float) -> str:
    """The nearest note's name, with middle C as C4.

    >>> midi_to_name(60.35), midi_to_name(70)
    ('C4', 'Bb4')
    """
    octave, pitch_class = divmod(round(pitch), OCTAVE)
    return f"{PITCH_CLASSES[pitch_class]}{octave - 1}"


def as_notes(values: ArrayLike, name: str) -> Notes:
    """A checked copy of a note matrix, in the order given. `name` says whose it is in an error."""
    try:
        notes = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be rows of three numbers: onset, offset, MIDI pitch.") from None
    if notes.size == 0:
        return np.empty((0, 3))
    if notes.ndim != 2 or notes.shape[1] != 3:
        raise InputError(f"The {name} must have shape (n, 3): onset, offset, MIDI pitch. It has {notes.shape}.")
    for wrong, problem in (
        (~np.isfinite(notes).all(axis=1), "has a missing or infinite value"),
        ((np.abs(notes[:, TIMES]) > MAX_SECONDS).any(axis=1), "has a time of over a million seconds"),
        (notes[:, OFFSET] < notes[:, ONSET], "ends before it starts; the columns are onset, offset, pitch"),
        ((notes[:, PITCH] < 0) | (notes[:, PITCH] > MAX_PITCH), "has a pitch outside MIDI's 0 to 127; is it in Hz?"),
    ):
        if wrong.any():
            raise InputError(f"Note {wrong.argmax() + 1} of the {name} {problem}")
    return notes


def in_order(notes: Notes) -> Notes:
    """A copy sorted by onset. Notes that start together keep their order."""
    return notes[np.argsort(notes[:, ONSET], kind="stable")]
