"""PMI, percent melodic identity (Savage and Atkinson, 2015), as a share from 0 to 1.

For each transposition of the recall, find the best-scoring alignment of the two whole pitch sequences, and count the
equal pitches that it pairs. PMI is the highest count over the mean length of the melodies. Rhythm is ignored.

The alignment is scored as in the R package musicassessr. With A the number of different pitches in the two melodies,
e = 10^−2.2 and q = 2e − e²·A/(A − 1):

    a pair of equal pitches      log2(A(1 − q))
    a pair of unequal pitches    log2(qA/(A − 1))
    a gap of g notes             −(12 + 6g), at the ends too

The R package only moves the recall up by 0 to 11 semitones, and gives 0 where A is 1. With `all_shifts` we depart from
both: every shift that makes some pitch equal is tried, and where A is 1 all of the shorter melody counts as equal.
"""

import numpy as np
from rapidfuzz.distance import LCSseq

from scoring.notes import OCTAVE, Indices

GAP_OPENING, GAP_EXTENSION = 12, 6
ERROR_RATE = 10**-2.2
"""The e of the definition."""

PROMISING = 0.6
"""Shifts whose bound is over this share of the highest are aligned first. Our choice, which only affects speed."""

# An alignment's score is kept as an integer whose low bits count its equal pitches, so no path need be traced back.
_COUNT_RANGE = 2**16
_STEPS_PER_POINT = 2**28
_POINT = _STEPS_PER_POINT * _COUNT_RANGE
_OPEN, _EXTEND = GAP_OPENING * _POINT, GAP_EXTENSION * _POINT


def pmi(target: Indices, recall: Indices, *, all_shifts: bool) -> float:
    """`target` and `recall` are whole MIDI pitches in the order sung, of shapes (n,) and (m,). Neither is empty.

    Three of these four notes are right, in another key:

    >>> pmi(np.array([60, 62, 64, 65]), np.array([67, 69, 70, 72]), all_shifts=True)
    0.75
    """
    wanted, sung = set(target.tolist()), set(recall.tolist())
    shifts = sorted({a - b for a in wanted for b in sung}) if all_shifts else list(range(OCTAVE))
    alphabet_sizes = np.array([len(wanted | {pitch + shift for pitch in sung}) for shift in shifts])
    shifted = recall + np.array(shifts)[:, None]

    # No alignment pairs more equal pitches than the longest common subsequence has, so most shifts need no aligning.
    pitches = target.tolist()
    bounds = np.array([LCSseq.similarity(pitches, row) for row in shifted.tolist()])
    most_equal = min(len(target), len(recall)) if all_shifts and (alphabet_sizes == 1).any() else 0
    untried = alphabet_sizes > 1
    for cutoff in (PROMISING * bounds.max(), 0):
        trying = untried & (bounds > max(most_equal, cutoff))
        if trying.any():
            most_equal = max(most_equal, int(_equal_pitches(target, shifted[trying], alphabet_sizes[trying]).max()))
            untried &= ~trying
    mean_length = (len(target) + len(recall)) / 2
    return most_equal / mean_length


def _equal_pitches(target: Indices, shifted: Indices, alphabet_sizes: Indices) -> Indices:
    """How many equal pitches the best alignment pairs, for each row of `shifted`, whose shape is (shifts, m).

    This is Gotoh's algorithm, one target note at a time. `best[s, j]` is the best score of the target so far against
    the first j sung notes under shift s, and `in_gap[s, j]` the best that leaves the latest target note unpaired.
    """
    q = 2 * ERROR_RATE - ERROR_RATE**2 * alphabet_sizes / (alphabet_sizes - 1)
    equal, unequal = (
        np.rint(np.log2(odds) * _STEPS_PER_POINT).astype(np.int64)[:, None] * _COUNT_RANGE
        for odds in (alphabet_sizes * (1 - q), q * alphabet_sizes / (alphabet_sizes - 1))
    )
    equal_and_counted = equal + 1
    pair_scores = {pitch: np.where(shifted == pitch, equal_and_counted, unequal) for pitch in set(target.tolist())}

    extension_costs = _EXTEND * np.arange(shifted.shape[1] + 1, dtype=np.int64)
    gap_costs = _OPEN + extension_costs
    best = np.tile(-gap_costs, (len(shifted), 1))
    best[:, 0] = 0
    in_gap = best - _OPEN
    for pitch in target.tolist():
        paired = best[:, :-1] + pair_scores[pitch]
        in_gap = np.maximum(in_gap, best - _OPEN) - _EXTEND
        best = in_gap.copy()
        np.maximum(best[:, 1:], paired, out=best[:, 1:])
        skipping_sung_notes = np.maximum.accumulate(best + extension_costs, axis=1) - gap_costs
        np.maximum(best, skipping_sung_notes, out=best)
    return np.asarray(best[:, -1] % _COUNT_RANGE)
