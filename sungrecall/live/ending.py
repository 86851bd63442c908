"""When a singer has finished. Times are seconds of the recording, and the margins are choices of ours."""

import math

import numpy as np

from realtime.hearing.transcription import Heard
from scoring.notes import Notes

TIME_TO_BEGIN = 10.0
UNFINISHED_PATIENCE = 2
"""A singer who has not reached the end may be silent this many times as long."""
NOTES_NEARBY = 3
"""The singer's place in the target is known only to about this many notes."""
SLOW_REST = 1.5
"""How much longer than written a singer may take a rest."""
ALONG_MARGIN = 1.0
LONGEST_PREAMBLE = 20.0
"""The most that other sounds add to the time to begin. Together they make the 30 s that a time limit has to spare."""
LONGEST_ASIDE = 10.0
"""The most that they add to a pause in mid-melody. It is less, as many a singer never reaches the last note."""


def recall_deadline(target: Notes, silence: float, last_sung: float | None, reached: int) -> float:
    """The time at which a recall ends, unless more is sung. `reached` is the index of the next target note due."""
    if last_sung is None:
        return max(TIME_TO_BEGIN, UNFINISHED_PATIENCE * silence)
    if reached >= len(target):
        return last_sung + silence
    nearby = target[max(reached - NOTES_NEARBY, 0) : reached + NOTES_NEARBY]
    longest_rest = np.max(nearby[1:, 0] - nearby[:-1, 1], initial=0)
    return float(last_sung + UNFINISHED_PATIENCE * silence + SLOW_REST * longest_rest)


class OtherSounds:
    """Someone who talks, or finds their note on a piano, has not fallen silent, so a recall waits for them.

    It waits only so long, or a radio in the room would keep every take going until its time limit.
    """

    def __init__(self, silence: float) -> None:
        self._silence = silence
        self._last_pitched = self._last_left_out = -math.inf

    def add(self, heard: Heard, now: float) -> None:
        # A stretch is named only once it has ended. Until then, its pitch and its withdrawn notes are all that shows.
        if heard.withdrawn or any(hz for _, hz in heard.pitches):
            self._last_pitched = now
        for stretch in heard.left_out:
            if stretch.sound != "noise":
                self._last_left_out = stretch.end

    def put_off(self, deadline: float, *, begun: bool) -> float:
        """A `recall_deadline` of someone who has not reached the end, with their silence counted from these sounds."""
        patience = UNFINISHED_PATIENCE * self._silence
        if not begun:
            patience = max(patience, TIME_TO_BEGIN)
        quiet_enough = max(self._last_left_out + patience, self._last_pitched + self._silence)
        return min(max(deadline, quiet_enough), deadline + (LONGEST_ASIDE if begun else LONGEST_PREAMBLE))


def along_deadline(target: Notes, silence: float, last_sung: float | None, lead_in: float) -> float:
    """A sing-along ends soon after the music does, or the singer if they are later."""
    music_over = lead_in + target[:, 1].max() + ALONG_MARGIN
    return float(max(music_over, last_sung or 0) + min(silence, ALONG_MARGIN))
