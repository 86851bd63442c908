"""The note matrix, the pitch contour and their units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.errors import InputError

Floats = NDArray[np.float64]
Notes = NDArray[np.float64]
"""Shape (n, 3): onset in seconds, offset in seconds, fractional MIDI pitch."""
Indices = NDArray[np.intp]
Measures = dict[str, float | None]
"""Values by field name; None where a measure is undefined."""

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
    for wrong, fault in (
        (~np.isfinite(notes).all(axis=1), "has a missing or infinite value"),
        ((np.abs(notes[:, :2]) > 1e6).any(axis=1), "has a time of over a million seconds"),
        (notes[:, 1] < notes[:, 0], "ends before it starts; the columns are onset, offset, pitch"),
        ((notes[:, 2] < 0) | (notes[:, 2] > 128), "has a pitch outside MIDI's 0 to 127; is it in Hz?"),
    ):
        if wrong.any():
            raise InputError(f"Note {wrong.argmax() + 1} of the {name} {fault}")
    return notes


def in_order(notes: Notes) -> Notes:
    return notes[np.argsort(notes[:, 0], kind="stable")]
