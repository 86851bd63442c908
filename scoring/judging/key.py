"""The key that each note is judged in. A shift is a sung pitch less its target pitch, in semitones."""

from itertools import pairwise

import numpy as np

from scoring.judging import weights
from scoring.judging.fit import WRITTEN_KEY_REACH, steady_key
from scoring.judging.joins import DECIMALS
from scoring.notes import OCTAVE, Floats

WRITTEN_KEY = 0.3
"""In wrong notes: what settles a close call in favour of starting in the key that was played. With two or three
notes, or when most are wrong, another key can't otherwise be told from wrong notes."""
STILL_IN_KEY, STILL_IN_A_ROUGH_KEY = 0.45, 1.6
"""Semitones. A note that is further off has no say in where the key has drifted."""
STEADY_NOTES = 2
"""The key that does not drift has the say of this many notes."""
PLAINLY_HEARD = 0.3
"""Seconds. A shorter note has less say."""
ROUGH = (0.12, 0.25)
"""Semitones within which a quarter of the pairs of notes agree. Between these, roughness rises from 0 to 1."""
CENTRE_REACH = 2.0
"""Semitones. A note that is further from the centre has no say in it."""

NEAR_AN_OCTAVE = 1.0
WRITTEN_LEAP = 9
"""Semitones. A note that falls short of such a leap by an octave was sung so."""
FEWEST_NOTES_FOR_A_SLIP, FEWEST_NOTES_FOR_MANY = 4, 7


def running_key(shifts: Floats, seconds: Floats) -> Floats:
    """It follows a slow drift. After a slip it is the new key, but the note that slipped is held to the old one.

    >>> running_key(np.array([0.0, 0, 0, -1, -1, -1]), seconds=np.ones(6)).tolist()
    [0.0, 0.0, 0.0, 0.0, -1.0, -1.0]
    """
    shifts, says = shifts.round(DECIMALS), np.minimum(seconds / PLAINLY_HEARD, 1)
    slips = _slips(shifts)
    stretches = pairwise([0, *slips, len(shifts)])
    keys = np.concatenate([_drifting_key(shifts[start:stop], says[start:stop]) for start, stop in stretches])
    keys[slips] = keys[[slip - 1 for slip in slips]]
    return keys


def _slips(shifts: Floats) -> list[int]:
    """The notes at which a new key begins, on the cheapest path through keys a tenth of a semitone apart."""
    keys = np.unique((shifts - shifts[0]).round(1)) + shifts[0]
    costs = _wrongness(shifts[:, None] - keys)
    wrong_intervals = _wrongness(np.diff(shifts)).sum() / max(len(shifts) - 1, 1)
    slip_cost = weights.SLIP + weights.SLIP_PER_WRONG_INTERVALS * wrong_intervals

    totals = costs[0] - WRITTEN_KEY * (np.abs((keys + OCTAVE / 2) % OCTAVE - OCTAVE / 2) < WRITTEN_KEY_REACH)
    choices = []
    for row in costs[1:]:
        best = int(totals.argmin())
        choices.append((best, totals[best] + slip_cost < totals))
        totals = np.minimum(totals, totals[best] + slip_cost) + row

    key, slips = int(totals.argmin()), []
    for note, (best, slipped) in reversed(list(enumerate(choices, 1))):
        if slipped[key]:
            key = best
            slips.append(note)
    return slips[::-1]


def _wrongness(semitones: Floats) -> Floats:
    return np.asarray(np.minimum((semitones / weights.WRONG_AT) ** 2, 1))


def _say_within(reach: float, errors: Floats) -> Floats:
    """Tukey's biweight: 1 for no error, falling to 0 at the reach."""
    return np.asarray(np.maximum(1 - (errors / reach) ** 2, 0) ** 2)


def _roughness(shifts: Floats) -> float:
    """From 0, where the notes agree on a key but for the wrong ones, to 1, where they agree only by chance."""
    if len(shifts) < FEWEST_NOTES_FOR_MANY:
        return 0
    notes = np.arange(len(shifts))
    apart = np.sort(np.abs(shifts[:, None] - shifts)[notes[:, None] < notes])
    lower_quartile = np.interp((len(apart) - 1) / 4, np.arange(len(apart)), apart)  # np.quantile is slow for so few
    return float(np.interp(lower_quartile, ROUGH, (0, 1)))


def _home_key(shifts: Floats, roughness: float) -> float:
    """The key that most notes agree on. One note could tip that for a rough singer, so theirs is the notes' centre."""
    agreed = centre = steady_key(shifts)
    for _ in range(4 if roughness else 0):
        says = _say_within(CENTRE_REACH, shifts - centre)
        centre = float(says @ shifts / says.sum())
    return agreed + roughness * (centre - agreed)


def _drifting_key(shifts: Floats, says: Floats) -> Floats:
    """The mean shift of the notes around each, without the note itself and without wrong notes."""
    roughness = _roughness(shifts)
    reach = STILL_IN_KEY + roughness * (STILL_IN_A_ROUGH_KEY - STILL_IN_KEY)
    steady, notes = _home_key(shifts, roughness), np.arange(len(shifts))
    nearness = np.exp(-0.5 * ((notes[:, None] - notes) / weights.DRIFT_NOTES) ** 2)
    np.fill_diagonal(nearness, 0)
    keys = np.full(len(shifts), steady)
    for _ in range(2):  # which notes are wrong depends on the key
        in_key = says * _say_within(reach, shifts - keys)
        keys = steady + nearness @ (in_key * (shifts - steady)) / (nearness @ in_key + STEADY_NOTES)
    return keys


def octave_slips(errors: Floats, wanted: Floats) -> Floats:
    """The whole octaves to take off each error, in semitones: a creaking voice or a tracker slips by one unawares.

    In an interval, or in half of a short pattern, it is what was sung. A longer track can slip for a whole phrase.

    >>> octave_slips(np.array([0, -12.2, 0, -12, 0]), wanted=np.array([60, 62, 60, 72, 60])).tolist()
    [0.0, -12.0, 0.0, 0.0, 0.0]
    """
    octaves = OCTAVE * np.rint(errors / OCTAVE)
    around = np.concatenate([wanted[:1], wanted, wanted[-1:]])
    towards_error = np.sign(octaves) * (np.stack([around[:-2], around[2:]]) - wanted)
    leap_not_sung = towards_error.max(axis=0) >= WRITTEN_LEAP
    slips = np.where((np.abs(errors - octaves) < NEAR_AN_OCTAVE) & ~leap_not_sung, octaves + 0.0, 0)
    fewest = FEWEST_NOTES_FOR_A_SLIP if 2 * np.count_nonzero(slips) < len(errors) else FEWEST_NOTES_FOR_MANY
    return slips if len(errors) >= fewest else np.zeros(len(errors))
