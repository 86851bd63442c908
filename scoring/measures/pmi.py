"""Percent melodic identity (Savage and Atkinson, 2015), as a share from 0 to 1."""

import numpy as np
from rapidfuzz.distance import LCSseq

from scoring.notes import Indices

# A score is an integer whose low bits count the equal pitches on its path, so no path is traced back.
_COUNT = 2**16
_UNIT = 2**28 * _COUNT
_OPEN, _EXTEND = 12 * _UNIT, 6 * _UNIT
_ERROR = 10**-2.2


def pmi(target: Indices, recall: Indices, *, all_shifts: bool) -> float:
    """The most equal pitches in the best global alignment under any shift, over the mean length."""
    wanted, sung = set(target.tolist()), set(recall.tolist())
    shifts = sorted({a - b for a in wanted for b in sung}) if all_shifts else list(range(12))
    alphabets = np.array([len(wanted | {pitch + shift for pitch in sung}) for shift in shifts])
    shifted = recall + np.array(shifts)[:, None]

    # No alignment pairs more equal pitches than the longest common subsequence has, so most shifts need none.
    pitches = target.tolist()
    bounds = np.array([LCSseq.similarity(pitches, row) for row in shifted.tolist()])
    most = min(len(target), len(recall)) if all_shifts and (alphabets == 1).any() else 0
    untried = alphabets > 1
    for least in (0.6 * bounds.max(), 0):
        if (trying := untried & (bounds > max(most, least))).any():
            most = max(most, int(_equal_pitches(target, shifted[trying], alphabets[trying]).max()))
            untried &= ~trying
    return most / ((len(target) + len(recall)) / 2)


def _equal_pitches(target: Indices, shifted: Indices, alphabets: Indices) -> Indices:
    """Gotoh's alignment with a gap of length g costing 12 + 6g, for every row of `shifted` at once."""
    q = 2 * _ERROR - _ERROR**2 * alphabets / (alphabets - 1)
    match, mismatch = (
        np.rint(np.log2(odds) * (_UNIT // _COUNT)).astype(np.int64)[:, None] * _COUNT
        for odds in (alphabets * (1 - q), q * alphabets / (alphabets - 1))
    )
    gains = {pitch: np.where(shifted == pitch, match + 1, mismatch) for pitch in set(target.tolist())}
    slope = _EXTEND * np.arange(shifted.shape[1] + 1, dtype=np.int64)
    best = np.tile(-_OPEN - slope, (len(shifted), 1))
    best[:, 0] = 0
    in_gap, opened = best - _OPEN, slope + _OPEN
    for pitch in target.tolist():
        paired = best[:, :-1] + gains[pitch]
        in_gap = np.maximum(in_gap, best - _OPEN) - _EXTEND
        best = in_gap.copy()
        np.maximum(best[:, 1:], paired, out=best[:, 1:])
        np.maximum(best, np.maximum.accumulate(best + slope, axis=1) - opened, out=best)
    return np.asarray(best[:, -1] % _COUNT)
