"""Finds slow slides from one note to the next, which the network can mistake for one drifting note or for three."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from realtime.hearing.frames import Overlap
from realtime.hearing.network import LOOKAHEAD
from scoring.notes import Floats

_PAST = 17
_SLIDE = 6  # frames on either side of the middle
_LEVEL, _LEAST_STEP = 0.3, 0.7
_MOST_STEP = 10  # an octave may be a slip


class Slides:
    """For each frame pushed, whether the one `LOOKAHEAD` before it is the middle of a slide."""

    def __init__(self) -> None:
        self._pitches = Overlap(_PAST + LOOKAHEAD, np.full(_PAST + LOOKAHEAD, np.nan))

    def push(self, pitch: Floats, periodicity: Floats) -> NDArray[np.bool_]:
        piece = self._pitches.push(np.where(periodicity > 0.8, pitch, np.nan), 1)
        assert piece is not None
        around = sliding_window_view(piece, _PAST + 1 + LOOKAHEAD)
        before, after = around[:, : _PAST - _SLIDE], around[:, _PAST + _SLIDE :]
        start, end = before.mean(axis=1), after.mean(axis=1)
        middle, step = (start + end) / 2, np.abs(end - start)
        halfway = (around[:, _PAST - 1] - middle) * (around[:, _PAST] - middle) <= 0
        level = np.maximum(np.ptp(before, axis=1), np.ptp(after, axis=1)) < _LEVEL
        unbroken = np.ptp(around, axis=1) < step + 2 * _LEVEL
        return np.asarray(halfway & level & unbroken & (step > _LEAST_STEP) & (step < _MOST_STEP))


def is_passing(pitch: Floats) -> bool:
    """Whether a short stretch sweeps one way without ever resting, as the middle of a wide slide does."""
    steps = np.diff(pitch) * np.sign(pitch[-1] - pitch[0])
    return bool(2 < len(pitch) <= 2 * _SLIDE and steps.min() > 0.1 and steps.sum() > 2)
