"""harmcore: how alike the keys are that two melodies imply (Müllensiefen and Frieler, 2004).

It is the edit similarity of two lists of keys, from 0 to 1, with the recall transposed to suit the target best.
`scoring/tonality.py` finds the keys. The recall's list holds the one key of the whole recall, and so as a rule does the
target's. With a free transposition, harmcore then mostly tests major against minor.

Two departures reproduce the R package musicassessr: `hinted_shifts` limits the transpositions, and for the vignette's
table `phrase_keys` gives the target two keys. Pitches are whole MIDI numbers in the order sung, of shape (n,).
"""

from collections.abc import Iterable
from statistics import median, multimode

import numpy as np

from scoring.measures.edit_similarity import edit_similarity
from scoring.notes import OCTAVE, Floats, Indices
from scoring.tonality import Key, find_key, shifted_keys

# How musicassessr finds phrases, at the commit that made the vignette's table (fd2dc1a).
LONG_GAP, LONG_OUTLIER = 0.96, 0.65
"""Seconds. A gap marks a phrase if it exceeds the first, or is an outlier and exceeds the second."""
OUTLIER_SPREADS = 1.5
"""Tukey's rule: an outlier lies outside the hinges by more than this many times the distance between them."""


def harmcore_by_shift(target_keys: list[Key], recall: Indices, shifts: Iterable[int]) -> list[float]:
    """harmcore with the recall moved up by each shift, in semitones. `similarity.py` picks the best.

    A D major arpeggio is in C major once it is moved down a tone:

    >>> harmcore_by_shift([Key(0, minor=False)], np.array([62, 66, 69, 74]), shifts=[-2, 0])
    [1.0, 0.0]
    """
    return [edit_similarity(target_keys, [key]) for key in shifted_keys(recall, shifts)]


def hinted_shifts(target: Indices, recall: Indices) -> list[int]:
    """The transpositions that musicassessr tries, in rising order.

    The hints are the differences, target less recall, of the commonest, the mean and the median pitch. To those it adds
    no shift, and the distance between the tonics, taken both ways, in the octave that most hints point to.
    """
    wanted, sung = target.tolist(), recall.tolist()
    wanted_modes, sung_modes = sorted(multimode(wanted)), sorted(multimode(sung))
    hints = [  # as R subtracts vectors, the shorter list of tied pitches starts over
        wanted_modes[place % len(wanted_modes)] - sung_modes[place % len(sung_modes)]
        for place in range(max(len(wanted_modes), len(sung_modes)))
    ]
    hints.append(round(sum(wanted) / len(wanted)) - round(sum(sung) / len(sung)))
    hints.append(round(median(wanted)) - round(median(sung)))

    between_tonics = (find_key(recall).tonic - find_key(target).tonic) % OCTAVE
    octaves = multimode(round(hint / OCTAVE) for hint in hints)
    by_key = [OCTAVE * octave + step for octave in octaves for step in (between_tonics, OCTAVE - between_tonics)]
    return sorted({0, *hints, *by_key})


def phrase_keys(pitches: Indices, gaps: Floats) -> list[Key]:
    """The key of all the notes that open a phrase, then the key of the rest. `gaps` are the seconds between onsets.

    The first note opens a phrase. If any gap is an outlier, a note that follows a long gap closes its phrase, and the
    note after that opens the next.
    """
    gap_before = np.concatenate([[0], gaps])
    ordered = sorted(gap_before.tolist())
    lower_hinge, upper_hinge = median(ordered[: (len(ordered) + 1) // 2]), median(ordered[len(ordered) // 2 :])
    reach = OUTLIER_SPREADS * (upper_hinge - lower_hinge)
    outlier = (gap_before < lower_hinge - reach) | (gap_before > upper_hinge + reach)

    closes = outlier.any() & ((gap_before > LONG_GAP) | (outlier & (gap_before > LONG_OUTLIER)))
    opens = np.concatenate([[True], closes[:-1]])
    return [find_key(group) for group in (pitches[opens], pitches[~opens]) if len(group)]
