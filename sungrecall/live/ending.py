"""When a singer has finished. Times are seconds of the recording, and the margins are choices of ours."""

import numpy as np

from scoring.notes import Notes

DEFAULT_SILENCE = 2.5
"""Seconds without singing that end a take."""
TIME_TO_BEGIN = 10.0
UNFINISHED_PATIENCE = 2
"""A singer who has not reached the end may be silent this many times as long."""
NOTES_NEARBY = 3
"""The singer's place in the target is known only to about this many notes."""
SLOW_REST = 1.5
"""How much longer than written a singer may take a rest."""
ALONG_MARGIN = 1.0


def recall_deadline(target: Notes, silence: float, last_sung: float | None, reached: int) -> float:
    """The time at which a recall ends, unless more is sung. `reached` is the index of the next target note due."""
    if last_sung is None:
        return max(TIME_TO_BEGIN, UNFINISHED_PATIENCE * silence)
    if reached >= len(target):
        return last_sung + silence
    nearby = target[max(reached - NOTES_NEARBY, 0) : reached + NOTES_NEARBY]
    longest_rest = np.max(nearby[1:, 0] - nearby[:-1, 1], initial=0)
    return float(last_sung + UNFINISHED_PATIENCE * silence + SLOW_REST * longest_rest)


def along_deadline(target: Notes, silence: float, last_sung: float | None, lead_in: float) -> float:
    """A sing-along ends soon after the music does, or the singer if they are later."""
    music_over = lead_in + target[:, 1].max() + ALONG_MARGIN
    return float(max(music_over, last_sung or 0) + min(silence, ALONG_MARGIN))
