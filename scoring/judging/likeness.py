"""How far a recall is this melody at all, from 0 for what anyone could sing without knowing it, to 1.

The key is fitted to the singer, so some notes of any singing are right by chance, and more so in a short melody.
Likeness takes that credit away. The limits were found by a search on the sets that docs/reference/judging.md names.
"""

import numpy as np

from scoring.notes import OFFSET, ONSET, PITCH, Floats, Notes

STRENGTH = (-0.07, 0.26)
"""Between these strengths of the alignment, likeness rises from 0 to 1."""
CONCORDANCE = (0.24, 0.5)
"""The same, for the agreement of the sung pitches with their targets."""
HAS_A_SHAPE = (0.5, 1)
"""Semitones of range. A target with less can't show concordance."""
WORST_ERROR, MOST_WILD = 4, 0.25
"""Errors are capped at so many semitones, in up to this share of the notes, so a few wild ones make no other tune."""
FULL_WEIGHT = 0.4
"""Seconds. A shorter note counts for less."""
DECIMALS = 4
_TINY = 1e-9


def likeness(target: Notes, paired: Notes, shifts: Floats, strength: float) -> float:
    """`paired` are those of the target's notes that were sung, and `shifts` their errors in the singer's own key."""
    if len(target) == 1:
        return 1.0
    shape = np.interp(_concordance(paired, shifts), CONCORDANCE, (0, 1))
    matters = np.interp(np.ptp(target[:, PITCH]), HAS_A_SHAPE, (0, 1))
    return round(float(np.interp(strength, STRENGTH, (0, 1)) * (1 - matters * (1 - shape))), DECIMALS)


def _concordance(wanted: Notes, errors: Floats) -> float:
    """Lin's (1989) coefficient: 1 for the same ups and downs, 0 for one pitch throughout, and −1 for upside down."""
    weights = np.clip(wanted[:, OFFSET] - wanted[:, ONSET], _TINY, FULL_WEIGHT)
    weights /= weights.sum()
    cap = max(WORST_ERROR, np.sort(np.abs(errors))[-1 - int(MOST_WILD * len(errors))])
    pitches = wanted[:, PITCH] + np.stack([0 * errors, errors, errors.clip(-cap, cap)])
    target, sung, tamed = pitches - (pitches @ weights)[:, None]
    target_variance, sung_variance, tamed_variance = weights @ target**2, weights @ sung**2, weights @ tamed**2
    concordance = 2 * (weights @ (target * tamed)) / (target_variance + tamed_variance + _TINY)
    # Capping the errors lends a monotone the target's leaps, so it is held to the most that its own spread allows.
    most = 2 * np.sqrt(target_variance * sung_variance) / (target_variance + sung_variance + _TINY)
    return float(min(concordance, most))
