"""Contour accuracy: the share of intervals that go up, go down or stay as the target's do. Our own definition."""

import numpy as np

from scoring.notes import Floats, Indices

SAME_PITCH = 0.5
"""A step of up to this many semitones stays on the note. Our choice: such a step is no nearer to the next semitone."""


def contour_accuracy(wanted: Floats, sung: Floats, target_indices: Indices) -> float:
    """From 0 to 1. Target note `target_indices[k]` has the MIDI pitch `wanted[k]`, and was sung as `sung[k]`.

    Only intervals between neighbours in the target count, and there must be one. Up, down is here sung as up, stay:

    >>> contour_accuracy(np.array([60.0, 64, 62]), np.array([60, 61, 60.8]), np.array([0, 1, 2]))
    0.5
    """
    neighbours = np.diff(target_indices) == 1
    same_direction = directions(sung) == directions(wanted)
    return float(same_direction[neighbours].mean())


def directions(pitches: Floats) -> Floats:
    """1 for each step up, −1 for each step down, and 0 for staying."""
    steps = np.diff(pitches)
    return np.asarray(np.sign(steps) * (np.abs(steps) > SAME_PITCH))
