"""A session's pitched sounds, gathered into phrases: the smallest pieces between which a cut can fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from realtime.hearing.singing import SOUNDS
from realtime.playback.playings import Playing
from scoring.notes import OFFSET, ONSET, Floats, Notes

# These are our own choices, in seconds.
SHORTEST_PAUSE = 0.2
RINGS_ON = 0.2
"""What begins so soon after a known recording has ended is its echo."""
KINDS = SUNG, PLAYED, OTHER = range(3)
_KIND_OF_SOUND = {"singing": SUNG, "another_voice": SUNG, "instrument": PLAYED, "speech": OTHER, "noise": OTHER}


@dataclass(frozen=True, eq=False)
class Phrase:
    start: float
    end: float
    notes: Notes
    chances: Floats
    """Of each of `KINDS`, shaped (notes, 3)."""
    stimulus: int | None = None
    """If it is a playing of a known recording, which."""

    @property
    def lengths(self) -> Floats:
        return np.asarray(self.notes[:, OFFSET] - self.notes[:, ONSET])

    def seconds_of(self, kind: int) -> float:
        return float(self.lengths @ self.chances[:, kind])


def gather(notes: Notes, chances: Floats, playings: Sequence[Playing] = ()) -> list[Phrase]:
    """`chances` are those of hearing's `SOUNDS`. A phrase ends at a pause, or where another kind of sound begins."""
    kinds = chances @ np.eye(len(KINDS))[[_KIND_OF_SOUND[sound] for sound in SOUNDS]]
    phrases, is_free = [], np.ones(len(notes), bool)
    for playing in playings:
        own = (notes[:, OFFSET] > playing.start + RINGS_ON) & (notes[:, ONSET] < playing.end + RINGS_ON)
        phrases.append(Phrase(max(playing.start, 0), playing.end, notes[own], kinds[own], playing.sound))
        is_free &= ~own
    notes, kinds = notes[is_free], kinds[is_free]
    ends = (notes[1:, ONSET] - notes[:-1, OFFSET] >= SHORTEST_PAUSE) | (np.diff(kinds.argmax(axis=1)) != 0)
    for first, stop in pairwise([0, *(np.flatnonzero(ends) + 1), len(notes)] if len(notes) else []):
        phrases.append(Phrase(notes[first, ONSET], notes[stop - 1, OFFSET], notes[first:stop], kinds[first:stop]))
    return sorted(phrases, key=lambda phrase: phrase.start)
