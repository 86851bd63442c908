"""Transformations of a melody. Each returns a new note matrix in onset order."""

import numpy as np
from numpy.typing import ArrayLike

from scoring.errors import InputError
from scoring.notes import Notes, as_notes, in_order


def transpose(melody: ArrayLike, semitones: float) -> Notes:
    return as_notes(_melody(melody) + np.array([0, 0, semitones]), "transposed melody")


def retrograde(melody: ArrayLike, *, keep_rhythm: bool = False) -> Notes:
    """The melody backwards. With `keep_rhythm` only the pitches are reversed."""
    notes = _melody(melody)
    if keep_rhythm:
        return np.column_stack([notes[:, :2], notes[::-1, 2]])
    mirror = notes[0, 0] + notes[:, 1].max()
    return in_order(np.column_stack([mirror - notes[:, 1], mirror - notes[:, 0], notes[:, 2]]))


def inversion(melody: ArrayLike, *, axis: float | None = None) -> Notes:
    """Every interval turned over, about the MIDI pitch `axis`: by default the first note's."""
    notes = _melody(melody)
    notes[:, 2] = 2 * (notes[0, 2] if axis is None else axis) - notes[:, 2]
    return as_notes(notes, "inverted melody")


def retrograde_inversion(melody: ArrayLike, *, axis: float | None = None, keep_rhythm: bool = False) -> Notes:
    """The inversion, backwards."""
    return retrograde(inversion(melody, axis=axis), keep_rhythm=keep_rhythm)


def change_rhythm(melody: ArrayLike, durations: ArrayLike) -> Notes:
    """The same pitches end to end, with these durations in seconds: one for each note, or one for all."""
    notes = _melody(melody)
    lengths = np.asarray(durations, dtype=float)
    if lengths.shape not in ((), (len(notes),)) or not (lengths > 0).all():
        raise InputError(f"Give one positive duration, or one for each of the {len(notes)} notes.")
    edges = notes[0, 0] + np.concatenate([[0], np.cumsum(np.broadcast_to(lengths, len(notes)))])
    return as_notes(np.column_stack([edges[:-1], edges[1:], notes[:, 2]]), "melody")


def _melody(melody: ArrayLike) -> Notes:
    notes = in_order(as_notes(melody, "melody"))
    if len(notes) == 0:
        raise InputError("The melody has no notes.")
    return notes
