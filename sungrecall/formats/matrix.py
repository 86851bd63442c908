"""What a melody from a file must be: in order, within the limits, and every note with a length."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.limits import check_count, check_seconds


def as_melody(matrix: ArrayLike, source: object, place: Callable[[int], str] = lambda row: f"row {row + 1}") -> Notes:
    """A checked copy in onset order, possibly empty. `place` names a row in messages.

    A pickup is a note before 0 s. It keeps its time, as some scores compare the two clocks as they are.
    """
    try:
        notes = np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{source} is not a matrix of numbers: give rows of onset, offset and pitch.") from None
    if notes.size == 0:
        return np.empty((0, 3))
    if notes.ndim != 2 or notes.shape[1] != 3:
        raise InputError(f"{source} has the shape {notes.shape}, not (n, 3): onset, offset and pitch.")
    check_count(len(notes), source)
    onset, offset, pitch = notes.T
    for wrong, cause in (
        (~np.isfinite(notes).all(axis=1), "a value is missing or not a finite number"),
        (offset <= onset, "the offset {1:g} is not after the onset {0:g}"),
        ((pitch < 0) | (pitch > 127), "the pitch {2:g} is not a MIDI pitch, from 0 to 127"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(f"{source}, {place(row)}: {cause.format(*notes[row])}.")
    check_seconds(max(offset.max(), 0) - min(onset.min(), 0), source)
    return notes[np.argsort(onset, kind="stable")]
