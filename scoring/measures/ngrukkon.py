"""ngrukkon: how far two melodies share their runs of three intervals (Müllensiefen and Frieler, 2004).

This is Ukkonen's measure on n-grams. Count every run of three successive signed intervals in each melody. With D the
sum, over the different runs, of the absolute difference between the two counts,

    ngrukkon = 1 − D / (the number of runs in both melodies together).

It runs from 0 to 1, and ignores key and rhythm. There are two departures, each a setting of the profile:

- A melody of under four notes has no run of three. With `shorter_runs`, our own extension, both melodies are cut into
  the longest runs that the shorter one has. Without it the measure is undefined.
- musicassessr 2.17.0 divides by the number of intervals. Two five-note melodies that share no run then get 0.5.
"""

from collections import Counter

import numpy as np

from scoring.notes import Indices
from scoring.profile import NgramDenominator

RUN_LENGTH = 3
"""In intervals, as published."""


def ngrukkon(
    target: Indices, recall: Indices, *, shorter_runs: bool = True, denominator: NgramDenominator = "runs"
) -> float | None:
    """`target` and `recall` are whole MIDI pitches in the order sung, of shapes (n,) and (m,). Neither is empty.

    Here the runs are (2, 2, 1) and (2, 1, 2) against (2, 2, 1) and (2, 1, 4), so D is 2, of 4 runs:

    >>> ngrukkon(np.array([60, 62, 64, 65, 67]), np.array([60, 62, 64, 65, 69]))
    0.5
    """
    target_intervals, recall_intervals = np.diff(target).tolist(), np.diff(recall).tolist()
    length = min(RUN_LENGTH, len(target_intervals), len(recall_intervals))
    if length < RUN_LENGTH and not shorter_runs:
        return None
    if length == 0:  # a single note is like another single note, and like nothing else
        return float(len(target) == len(recall))

    target_runs, recall_runs = _runs(target_intervals, length), _runs(recall_intervals, length)
    surplus = Counter(target_runs)
    surplus.subtract(Counter(recall_runs))
    unshared = sum(map(abs, surplus.values()))
    if denominator == "runs":
        return 1 - unshared / (len(target_runs) + len(recall_runs))
    return 1 - unshared / (len(target_intervals) + len(recall_intervals))


def _runs(intervals: list[int], length: int) -> list[tuple[int, ...]]:
    return [tuple(intervals[start : start + length]) for start in range(len(intervals) - length + 1)]
