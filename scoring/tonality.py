"""A melody's tuning and key. Pitches are MIDI numbers in an array of shape (n,).

The key is found by the Krumhansl-Schmuckler algorithm, as in the R package musicassessr: count the notes of each pitch
class, whatever their length, and take the key whose profile correlates best with the counts.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scoring.notes import OCTAVE, Floats, Indices

# How well each pitch class suits a key, from the tonic up. These are musicassessr's weights. Other programs give the
# major tonic 6.35, but we keep its 6.33 in order to find the same keys.
MAJOR = (6.33, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
MINOR = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)

# Our guards against float error.
TIED_WITHIN = 1e-12
"""Keys whose correlations are this close are tied."""
SHORTEST_MEAN = 1e-9
"""A circular mean no longer than this has no direction: the pitches' fractional parts cancel out."""
TUNING_DECIMALS = 9

# One row a key: C major, C minor, C# major and so on. Centred and of length 1, ready for Pearson's r.
_PROFILES = np.array([np.roll(mode, tonic) for tonic in range(OCTAVE) for mode in (MAJOR, MINOR)])
_PROFILES -= _PROFILES.mean(axis=1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


class Key(NamedTuple):
    tonic: int
    """A pitch class: 0 is C."""
    minor: bool


def key_correlations(pitches: Indices) -> Floats:
    """Pearson's r between the pitch-class counts and each key's profile, shape (24,). All 0 for equal counts."""
    centred_counts = np.bincount(pitches % OCTAVE, minlength=OCTAVE) - len(pitches) / OCTAVE
    spread = np.sqrt(centred_counts @ centred_counts)
    return np.asarray(_PROFILES @ centred_counts / spread) if spread else np.zeros(len(_PROFILES))


def find_key(pitches: Indices) -> Key:
    """The key that fits best. A tie goes to the lowest tonic, then to major.

    >>> find_key(np.array([57, 60, 64, 69]))  # A C E A
    Key(tonic=9, minor=True)
    """
    return shifted_keys(pitches, [0])[0]


def shifted_keys(pitches: Indices, shifts: Iterable[int]) -> list[Key]:
    """What `find_key` gives for the melody moved up by each shift, in semitones.

    That is not always the melody's own key moved, since a shift can change which of the tied tonics is lowest.
    """
    correlations = key_correlations(pitches)
    best_rows = np.flatnonzero(correlations >= correlations.max() - TIED_WITHIN).tolist()
    tied = [(row // 2, row % 2 == 1) for row in best_rows]
    return [min(Key((tonic + shift) % OCTAVE, minor) for tonic, minor in tied) for shift in shifts]


def tuning_offset(pitches: Floats) -> float:
    """How sharp a melody is of the piano's semitones, in (−0.5, 0.5] semitones.

    It is the circular mean of the pitches' fractional parts, so .9 and .1 average to 0 and not to .5.

    >>> tuning_offset(np.array([59.9, 62.1, 64.3]))
    0.1
    """
    mean = np.exp(2j * np.pi * (pitches % 1)).mean()
    turns = float(np.angle(mean)) / (2 * np.pi)
    offset = round(turns, TUNING_DECIMALS) if abs(mean) > SHORTEST_MEAN else 0.0
    return 0.5 if offset == -0.5 else offset


def whole_pitches(pitches: Floats, *, remove_tuning: bool) -> Indices:
    """Round to semitones, halves to even. With `remove_tuning`, a steadily sharp or flat melody keeps its intervals.

    >>> sharp = np.array([60.4, 62.55, 64.4])
    >>> whole_pitches(sharp, remove_tuning=False).tolist(), whole_pitches(sharp, remove_tuning=True).tolist()
    ([60, 63, 64], [60, 62, 64])
    """
    return np.rint(pitches - (tuning_offset(pitches) if remove_tuning else 0)).astype(np.intp)
