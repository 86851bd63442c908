"""Rhythm error: the mean absolute error of the times between onsets, at the singer's tempo. Our own definition."""

import numpy as np

from scoring.notes import MS_PER_SECOND, Floats
from scoring.rounding import tidy

MIN_NOTES = 3
"""Two notes have one gap, which only sets the tempo."""


def rhythm_error(wanted: Floats, sung: Floats, tempo_ratio: float) -> float | None:
    """In milliseconds, or None for too few notes. The onset `wanted[k]` was sung at `sung[k]`, both in seconds.

    At half speed each of these gaps should last 1 s. They are out by 100, 100 and 40 ms:

    >>> rhythm_error(np.array([0, 0.5, 1, 1.5]), np.array([0, 1.1, 2, 3.04]), tempo_ratio=2)
    80.0
    """
    if len(sung) < MIN_NOTES:
        return None
    gap_errors = np.diff(sung) - tempo_ratio * np.diff(wanted)
    return tidy(MS_PER_SECOND * np.abs(gap_errors).mean())
