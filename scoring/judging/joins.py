"""Hearing can cut one note in two, or run two into one. These are the odds of each, against the singer's doing it."""

import math

import numpy as np

from scoring.judging.weights import JoinWeights
from scoring.notes import OFFSET, ONSET, PITCH, Floats, Notes

TO_PREVIOUS, TO_NEXT = 0, 1
SAME_PITCH = 0.5
"""Semitones apart at which two notes are half the same pitch."""
LONGEST_SILENCE, SHORTEST_NOTE, USUAL_NOTE, LONGEST_NOTE = 0.25, 0.02, 0.15, 0.5
"""Seconds. Beyond the limits the odds change no more."""
DECIMALS = 6
"""Kept of a difference of times or pitches, so that float error never breaks a tie."""


def join_odds(notes: Notes, weights: JoinWeights) -> Floats:
    """The log odds that each note is one with the note before it, and with the note after it. Shape (2, n)."""
    steps = np.abs(notes[1:, PITCH] - notes[:-1, PITCH])
    silences = (notes[1:, ONSET] - notes[:-1, OFFSET]).clip(0, LONGEST_SILENCE)
    lengths = (notes[:, OFFSET] - notes[:, ONSET]).clip(SHORTEST_NOTE, LONGEST_NOTE)
    for_boundary = (
        weights.base
        + weights.per_semitone * np.minimum(steps, weights.most_semitones)
        + weights.per_second_of_silence * silences
        + weights.same_pitch / (1 + (steps / SAME_PITCH) ** 4)
    )
    either_side = np.full((2, len(notes)), -np.inf)
    either_side[TO_PREVIOUS, 1:] = either_side[TO_NEXT, :-1] = for_boundary
    return np.asarray(either_side + weights.per_log_length * np.log(lengths / USUAL_NOTE)).round(DECIMALS)


def cost_unpaired(notes: Notes, usual_cost: Floats | float, weights: JoinWeights) -> Floats:
    """What it costs the alignment to leave each note out, which is less if it may be one with a neighbour."""
    explained = np.logaddexp(0, join_odds(notes, weights).max(axis=0))
    return np.asarray(usual_cost - np.minimum(explained, usual_cost * weights.most_forgiven))


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
