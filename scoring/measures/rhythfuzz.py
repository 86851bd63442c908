"""rhythfuzz: how alike two rhythms are, in five classes of length (Müllensiefen and Frieler, 2004).

Each gap from one onset to the next is classed as very short, short, about a beat, long or very long. rhythfuzz is the
edit similarity of the two sequences of classes, from 0 to 1.

As in the R package musicassessr, the beat is fixed and not taken from the melody. So the measure depends on tempo: a
perfect copy at half speed scores low.
"""

import math

import numpy as np

from scoring.measures.edit_similarity import edit_similarity
from scoring.notes import Floats
from scoring.profile import GapRounding

# These three are musicassessr's. It numbers the classes from −2 to 2, and we from 0 to 4.
BEAT = 0.5
"""Seconds."""
CLASS_EDGES = (0.45, 0.9, 1.8, 3.3)
"""In beats. A gap exactly on an edge belongs to the class below."""
FIRST_NOTE_CLASS = 0
"""The first note has no gap before it, and counts as very short."""

MILLISECOND_DECIMALS, MICROSECOND_DECIMALS = 3, 6


def rhythfuzz(target_gaps: Floats, recall_gaps: Floats) -> float:
    """The gaps come from `onset_gaps`: seconds, of shapes (n − 1,) and (m − 1,).

    Here the classes are 0 2 2 3 against 0 2 1 3, which differ in one place of four:

    >>> rhythfuzz(np.array([0.5, 0.5, 1.0]), np.array([0.6, 0.25, 1.2]))
    0.75
    """
    return edit_similarity(_classes(target_gaps), _classes(recall_gaps))


def _classes(gaps: Floats) -> list[int]:
    return [FIRST_NOTE_CLASS, *np.searchsorted(CLASS_EDGES, gaps / BEAT).tolist()]


def onset_gaps(onsets: Floats, rounding: GapRounding) -> Floats:
    """The seconds from each onset to the next. The rounding decides the class of a gap that lies on an edge.

    "1ms" is our choice, which keeps float error out of it. The others reproduce what the R package does.
    """
    gaps = np.diff(onsets)
    if rounding == "1ms":
        return np.round(gaps, MILLISECOND_DECIMALS)
    if rounding == "10ms":
        return _to_hundredths_as_r(gaps)
    if rounding == "rebuilt":  # R is given durations and sums them to onsets, so we must make the same float errors
        durations = [round(gap, MICROSECOND_DECIMALS) for gap in gaps.tolist()]
        return np.diff([math.fsum(durations[:count]) for count in range(len(onsets))])
    return gaps


def _to_hundredths_as_r(values: Floats) -> Floats:
    """R's round(x, 2): the hundredth that is nearer as computed in floats, or on a tie the even one."""
    lower, upper = np.floor(100 * values), np.ceil(100 * values)
    to_lower, to_upper = values - lower / 100, upper / 100 - values
    rounds_down = (to_lower < to_upper) | ((to_lower == to_upper) & (lower % 2 == 0))
    return np.where(rounds_down, lower, upper) / 100
