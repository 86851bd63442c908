"""A melody's tuning and key."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scoring.notes import Floats, Indices

MAJOR = (6.33, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
MINOR = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)

_PROFILES = np.array([np.roll(mode, tonic) for tonic in range(12) for mode in (MAJOR, MINOR)])
_PROFILES -= _PROFILES.mean(axis=1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


class Key(NamedTuple):
    tonic: int
    minor: bool


def key_correlations(pitches: Indices) -> Floats:
    """Pearson's r between the pitch-class counts and each of the 24 key profiles; all 0 for equal counts."""
    counts = np.bincount(pitches % 12, minlength=12) - len(pitches) / 12
    spread = np.sqrt(counts @ counts)
    return np.asarray(_PROFILES @ counts / spread) if spread else np.zeros(24)


def find_key(pitches: Indices) -> Key:
    return shifted_keys(pitches, [0])[0]


def shifted_keys(pitches: Indices, shifts: Iterable[int]) -> list[Key]:
    """The key after each shift. It is not simply the key moved, since a tie goes to the lowest tonic, then major."""
    correlations = key_correlations(pitches)
    tied = np.flatnonzero(correlations >= correlations.max() - 1e-12).tolist()
    return [min(Key((index // 2 + shift) % 12, index % 2 == 1) for index in tied) for shift in shifts]


def tuning_offset(pitches: Floats) -> float:
    """The circular mean of the pitches' fractional parts, in (−0.5, 0.5] semitones."""
    mean = np.exp(2j * np.pi * (pitches % 1)).mean()
    offset = round(float(np.angle(mean)) / (2 * np.pi), 9) if abs(mean) > 1e-9 else 0.0
    return 0.5 if offset == -0.5 else offset


def whole_pitches(pitches: Floats, *, remove_tuning: bool) -> Indices:
    return np.rint(pitches - (tuning_offset(pitches) if remove_tuning else 0)).astype(np.intp)
