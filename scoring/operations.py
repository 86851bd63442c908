"""Transformations of a melody, such as those that make the examples of the musicassessr vignette.

Each takes an (n, 3) note matrix: onset and offset in seconds, and MIDI pitch. It returns a new matrix in onset order,
and raises `InputError` if the melody is empty or a pitch would leave MIDI's range.
"""

import numpy as np
from numpy.typing import ArrayLike

from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH, TIMES, Notes, as_notes, in_order


def transpose(melody: ArrayLike, semitones: float) -> Notes:
    """Move every pitch up by `semitones`, which may be negative or fractional.

    `melody` and the result are (n, 3) matrices of onset and offset in seconds, and MIDI pitch.

    >>> import sungrecall
    >>> sungrecall.transpose([[0, 1, 60], [1, 3, 64]], -2).tolist()
    [[0.0, 1.0, 58.0], [1.0, 3.0, 62.0]]
    """
    return as_notes(_melody(melody) + np.array([0, 0, semitones]), "transposed melody")


def retrograde(melody: ArrayLike, *, keep_rhythm: bool = False) -> Notes:
    """The melody backwards, rests included, over the same span of time.

    `melody` and the result are (n, 3) matrices of onset and offset in seconds, and MIDI pitch.

    >>> import sungrecall
    >>> short_then_long = [[0, 1, 60], [1, 3, 64]]
    >>> sungrecall.retrograde(short_then_long).tolist()
    [[0.0, 2.0, 64.0], [2.0, 3.0, 60.0]]

    With `keep_rhythm`, only the pitches are reversed.

    >>> sungrecall.retrograde(short_then_long, keep_rhythm=True).tolist()
    [[0.0, 1.0, 64.0], [1.0, 3.0, 60.0]]
    """
    notes = _melody(melody)
    if keep_rhythm:
        return np.column_stack([notes[:, TIMES], notes[::-1, PITCH]])
    start_plus_end = notes[0, ONSET] + notes[:, OFFSET].max()
    onsets, offsets = start_plus_end - notes[:, OFFSET], start_plus_end - notes[:, ONSET]
    return in_order(np.column_stack([onsets, offsets, notes[:, PITCH]]))


def inversion(melody: ArrayLike, *, axis: float | None = None) -> Notes:
    """The melody upside down: each pitch is mirrored about the MIDI pitch `axis`, by default the first note's.

    `melody` and the result are (n, 3) matrices of onset and offset in seconds, and MIDI pitch.

    >>> import sungrecall
    >>> rising_third = [[0, 1, 60], [1, 3, 64]]
    >>> sungrecall.inversion(rising_third).tolist()
    [[0.0, 1.0, 60.0], [1.0, 3.0, 56.0]]
    >>> sungrecall.inversion(rising_third, axis=62).tolist()
    [[0.0, 1.0, 64.0], [1.0, 3.0, 60.0]]
    """
    notes = _melody(melody)
    mirror = notes[0, PITCH] if axis is None else axis
    notes[:, PITCH] = 2 * mirror - notes[:, PITCH]
    return as_notes(notes, "inverted melody")


def retrograde_inversion(melody: ArrayLike, *, axis: float | None = None, keep_rhythm: bool = False) -> Notes:
    """The melody upside down and then backwards. `axis` is as in `inversion`, and `keep_rhythm` as in `retrograde`.

    `melody` and the result are (n, 3) matrices of onset and offset in seconds, and MIDI pitch.

    >>> import sungrecall
    >>> sungrecall.retrograde_inversion([[0, 1, 60], [1, 3, 64]]).tolist()
    [[0.0, 2.0, 56.0], [2.0, 3.0, 60.0]]
    """
    return retrograde(inversion(melody, axis=axis), keep_rhythm=keep_rhythm)


def change_rhythm(melody: ArrayLike, durations: ArrayLike) -> Notes:
    """The same pitches from the same start, without rests, in new `durations`: one for each note, or one for all.

    `melody` and the result are (n, 3) matrices of onset, offset and MIDI pitch. Times and durations are in seconds.

    >>> import sungrecall
    >>> melody = [[0, 1, 60], [1, 3, 64]]
    >>> sungrecall.change_rhythm(melody, [0.75, 0.25]).tolist()
    [[0.0, 0.75, 60.0], [0.75, 1.0, 64.0]]
    >>> sungrecall.change_rhythm(melody, 0.5).tolist()
    [[0.0, 0.5, 60.0], [0.5, 1.0, 64.0]]
    """
    notes = _melody(melody)
    lengths = np.asarray(durations, dtype=float)
    if lengths.shape not in ((), (len(notes),)) or not (lengths > 0).all():
        raise InputError(f"Give one positive duration, or one for each of the {len(notes)} notes.")
    elapsed = np.cumsum(np.broadcast_to(lengths, len(notes)))
    edges = notes[0, ONSET] + np.concatenate([[0], elapsed])
    return as_notes(np.column_stack([edges[:-1], edges[1:], notes[:, PITCH]]), "melody")


def _melody(melody: ArrayLike) -> Notes:
    notes = in_order(as_notes(melody, "melody"))
    if len(notes) == 0:
        raise InputError("The melody has no notes.")
    return notes
