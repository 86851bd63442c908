"""Notices a microphone that is muted, where the system does not say so. The numbers are our own choices.

A muted microphone gives zeros or a faint hiss, and so does a singer's silence on a device with a noise gate. But a
voice takes tens of milliseconds to die away, a gate closes only on what is already quiet, and a room never stops.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from realtime.sound import Samples
from scoring.notes import Floats

SLICE, SLICES_A_BLOCK = 0.00125, 12
"""Seconds in each reading of the level. A block of them holds a period of a low voice. Lengths are in blocks."""
_BEFORE, _AFTER = 6, 33  # the sound that was steady, and the silence that stays; the cut lies in a block between
_ROOM = 16  # the opening, which shows the room's noise
_STEADY_DB, _FLAT_DB = 10, 8
_VOICE_FALL_DB, _NEAR_THE_LOUDEST_DB = 20, 15
_FADING_DB, _OVER_THE_SILENCE_DB = 4, 4
_UNDER_THE_ROOM_DB = 12
_ZEROS_DB = -96.0


class MuteWatch:
    """`push` a take's audio as it comes, before anything has been taken out of it."""

    def __init__(self, rate: int) -> None:
        self._size = round(SLICE * rate)
        self._waiting = np.zeros(0, np.float32)
        self._peaks: list[Samples] = []

    def push(self, samples: Samples) -> None:
        joined = np.concatenate([self._waiting, samples])
        whole = len(joined) - len(joined) % self._size
        self._peaks.append(np.abs(joined[:whole].reshape(-1, self._size)).max(axis=1))
        self._waiting = joined[whole:]

    @property
    def was_muted(self) -> bool:
        peaks = np.concatenate([self._waiting[:0], *self._peaks])
        slices_db = 20 * np.log10(peaks[: len(peaks) - len(peaks) % SLICES_A_BLOCK] + 10 ** (_ZEROS_DB / 20))
        blocks_db = slices_db.reshape(-1, SLICES_A_BLOCK).max(axis=1)
        if len(blocks_db) <= _BEFORE + _AFTER:
            return False
        around = sliding_window_view(blocks_db, _BEFORE + 1 + _AFTER)
        before, after = around[:, :_BEFORE], around[:, -_AFTER:]
        is_cut = (np.ptp(before, axis=1) < _STEADY_DB) & (np.ptp(after, axis=1) < _FLAT_DB)
        last_db, silence_db = before[:, -1], after.max(axis=1)
        room_db = np.percentile(blocks_db[:_ROOM], 10)
        if (is_cut & (np.minimum(last_db, room_db) - silence_db > _UNDER_THE_ROOM_DB)).any():
            return True
        is_cut &= (last_db > blocks_db.max() - _NEAR_THE_LOUDEST_DB) & (last_db - silence_db > _VOICE_FALL_DB)
        return any(
            _stops_dead(slices_db[first * SLICES_A_BLOCK :][: (_BEFORE + 1) * SLICES_A_BLOCK], silence_db[first])
            for first in np.flatnonzero(is_cut)
        )


def _stops_dead(slices_db: Floats, silence_db: float) -> bool:
    """Whether the last whole slice of a sound is as loud as the quieter ones of its earlier periods."""
    last = np.flatnonzero(slices_db > silence_db + _OVER_THE_SILENCE_DB)[-1]
    return bool(slices_db[last - 1] > np.percentile(slices_db[: last - SLICES_A_BLOCK], 30) - _FADING_DB)
