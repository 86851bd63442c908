"""Puts a pitch track of any frame rate on the engine's frames."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from realtime.hearing.frames import FRAME_SECONDS
from scoring.notes import Contour, Floats, hz_to_midi

LONGEST_SLIP = 0.2


def regrid(contour: Contour) -> tuple[float, Floats, Floats]:
    """The first frame's time, then each frame's MIDI pitch and whether it is voiced.

    Frames start with the singing, so a later start gives the same notes.
    """
    voiced = contour.hz > 0
    if voiced.sum() < 2:
        return 0.0, np.zeros(0), np.zeros(0)
    step = float(np.median(np.diff(contour.time)))
    time, pitch = contour.time[voiced], hz_to_midi(contour.hz[voiced])
    reach = min(int(FRAME_SECONDS / step / 2), 8)
    pitch = np.median(sliding_window_view(np.pad(pitch, reach, mode="edge"), 2 * reach + 1), axis=1)

    frames = np.arange(time[0], time[-1] + step / 2, FRAME_SECONDS)
    after = np.clip(np.searchsorted(time, frames), 1, len(time) - 1)
    nearest = after - (frames - time[after - 1] < time[after] - frames)
    # Some trackers leave unvoiced rows out, so a jump in time is a rest too.
    joined = time[after] - time[after - 1] < 1.75 * step
    gliding = joined & (np.abs(pitch[after] - pitch[after - 1]) < 2.5)
    heard = joined | (np.abs(time[nearest] - frames) <= step / 2)
    pitch = np.where(gliding, np.interp(frames, time, pitch), pitch[nearest])
    return float(time[0]), pitch, _part_leaps(pitch, heard).astype(float)


def _part_leaps(pitch: Floats, heard: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Put a short rest before each sudden octave that lasts. The network takes every other one for a slip."""
    jumps = np.abs(np.diff(pitch)) > 10.5
    edges = np.concatenate([[0], np.flatnonzero(jumps | (heard[1:] != heard[:-1])) + 1, [len(pitch)]])
    lasting = (np.diff(edges) * FRAME_SECONDS > LONGEST_SLIP) & heard[edges[:-1]]
    parted = heard.copy()
    parted[edges[1:-1][lasting[:-1] & lasting[1:], None] - np.arange(1, 4)] = False
    return parted
