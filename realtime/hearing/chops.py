"""Recognises the holes that a call's noise gate cuts into a held note.

When a singer stops, the room is still heard. In a hole it is not, and afterwards the same pitch goes on.
The numbers are our own choices.
"""

import numpy as np

from realtime.hearing.frames import FRAME_SECONDS, FrameLog
from scoring.notes import Floats

LONGEST_HOLE = 0.4
"""Seconds."""
_UNDER_THE_ROOM_DB = 15
_ROOM_FRAMES = (5, 60)  # the room is heard in the frames before the first note: at least and at most so many
_EDGE = 5  # frames in which the sound goes or comes back
_MOST_AT_ROOM_LEVEL = 3  # frames, in passing
_COMPARED = 6  # frames of pitch on either side
_SAME_PITCH = 0.6  # semitones


class Chops:
    def __init__(self, power_db: FrameLog) -> None:
        self._power_db = power_db
        self._room: dict[float, float] = {}  # its level, by the onset before which it was measured

    def hole_after(self, offset: float, first_onset: float) -> bool:
        """Whether the sound was switched off as a note ended. `first_onset` is that of the take's first note."""
        room_db, frame = self._room_db(first_onset), round(offset / FRAME_SECONDS)
        return bool((self._power_db.rows[frame : frame + _EDGE] < room_db - _UNDER_THE_ROOM_DB).any())

    def goes_on(self, offset: float, onset: float, first_onset: float, pitch: Floats) -> bool:
        """Whether the note at `onset` is the rest of the one whose hole began at `offset`."""
        stop, start = round(offset / FRAME_SECONDS), round(onset / FRAME_SECONDS)
        at_room_level = np.abs(self._power_db.rows[stop:start] - self._room_db(first_onset)) < _UNDER_THE_ROOM_DB
        before, after = pitch[max(stop - _COMPARED, 0) : stop], pitch[start + 1 : start + 1 + _COMPARED]
        if onset - offset > LONGEST_HOLE or at_room_level.sum() > _MOST_AT_ROOM_LEVEL or not len(after):
            return False
        return bool(abs(np.median(before) - np.median(after)) < _SAME_PITCH)

    def _room_db(self, first_onset: float) -> float:
        if first_onset not in self._room:
            before = self._power_db.rows[: max(round(first_onset / FRAME_SECONDS) - _EDGE, 0)][-_ROOM_FRAMES[1] :]
            self._room[first_onset] = float(np.percentile(before, 25)) if len(before) >= _ROOM_FRAMES[0] else -np.inf
        return self._room[first_onset]
