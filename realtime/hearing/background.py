"""Recognises a faint sound before the singing, such as a fridge's hum, that the networks took for a note.

They hear each sound against the loudest so far, so before the singer comes in, the room itself seems loud to them.
The numbers are our own choices.
"""

from collections.abc import Iterable

import numpy as np

from realtime.hearing.frames import FRAME_SECONDS, FrameLog
from realtime.hearing.singing import PLAINLY_SUNG, SingingDetector
from realtime.hearing.transcription import SungNote

_UNDER_THE_SINGER_DB = 25  # of real takes' first notes, none that was sung lay further under the next
_SUSPECT_FROM_DB = 12
_LOUD_SINGING_DB = -15  # from full scale
_LONGEST_WAIT = 3.0  # seconds from the end of the sound to the singer
_ANOTHER_PITCH = 1.0  # semitones, in any octave


class Background:
    def __init__(self, detector: SingingDetector, power_db: FrameLog) -> None:
        self._detector, self._power_db = detector, power_db

    def explains(self, first: SungNote, later: Iterable[SungNote], quiet_until: float) -> bool | None:
        """Whether a take's first note is far fainter than the singing that follows. None if more must be heard.

        No note that is still to come starts before `quiet_until`.
        """
        singing_db = self._level_db(first) + _UNDER_THE_SINGER_DB
        if singing_db > _LOUD_SINGING_DB:
            return False
        latest_onset = first.offset + _LONGEST_WAIT
        for note in later:
            if note.onset > latest_onset:
                return False
            if (chance := self._detector.early_chance(note.onset, note.offset)) is None:
                return None
            if chance < PLAINLY_SUNG:
                continue
            if self._level_db(note) >= singing_db:
                return True
            if _is_another_pitch(note, first) and not self.is_faint_beside(first, note):
                return False  # a quiet singer, since a machine keeps to one pitch
        return None if quiet_until <= latest_onset else False

    def is_faint_beside(self, first: SungNote, sung: SungNote) -> bool:
        """Whether it is too faint to be taken for singing just because it leads up to a sung note."""
        return self._level_db(sung) - self._level_db(first) >= _SUSPECT_FROM_DB

    def _level_db(self, note: SungNote) -> float:
        first, last = round(note.onset / FRAME_SECONDS), round(note.offset / FRAME_SECONDS)
        return float(np.median(self._power_db.rows[first : last + 1]))


def _is_another_pitch(note: SungNote, other: SungNote) -> bool:
    return _ANOTHER_PITCH < (note.pitch - other.pitch) % 12 < 12 - _ANOTHER_PITCH
