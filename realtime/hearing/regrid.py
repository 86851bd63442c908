"""Puts a pitch track of any frame rate on the engine's frames."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from realtime.hearing.frames import FRAME_SECONDS
from scoring.notes import Contour, Floats, hz_to_midi

# All of these are our own choices.
LONGEST_SLIP = 0.2
"""Seconds for which a tracker may slip by an octave. A jump that lasts longer was sung."""
_MOST_MEDIAN_REACH = 8  # rows on either side, in the median that smooths a track much finer than our frames
_LEAST_GAP = 1.75  # in the track's usual steps: one missing row makes 2, and uneven times stay near 1
_WIDEST_GLIDE = 2.5  # semitones between two rows; a wider step is kept as a jump, and not interpolated
_NEARLY_AN_OCTAVE = 10.5  # semitones
_REST_FRAMES = 3  # the rest that is put before a leap


def regrid(contour: Contour) -> tuple[float, Floats, Floats]:
    """Return the first frame's time in seconds, each frame's MIDI pitch, and each frame's voicing as 0 or 1.

    The frames begin at the first voiced row, so the same singing gives the same notes however late it starts.
    """
    voiced = contour.hz > 0
    if voiced.sum() < 2:
        return 0.0, np.zeros(0), np.zeros(0)
    step = float(np.median(np.diff(contour.time)))
    time, pitch = contour.time[voiced], hz_to_midi(contour.hz[voiced])
    reach = min(int(FRAME_SECONDS / step / 2), _MOST_MEDIAN_REACH)
    pitch = np.median(sliding_window_view(np.pad(pitch, reach, mode="edge"), 2 * reach + 1), axis=1)

    frames = np.arange(time[0], time[-1] + step / 2, FRAME_SECONDS)
    after = np.clip(np.searchsorted(time, frames), 1, len(time) - 1)
    before = after - 1
    nearest = np.where(frames - time[before] < time[after] - frames, before, after)
    # Some trackers leave unvoiced rows out, so a jump in time is a rest too.
    joined = time[after] - time[before] < _LEAST_GAP * step
    gliding = joined & (np.abs(pitch[after] - pitch[before]) < _WIDEST_GLIDE)
    heard = joined | (np.abs(time[nearest] - frames) <= step / 2)
    pitch = np.where(gliding, np.interp(frames, time, pitch), pitch[nearest])
    return float(time[0]), pitch, _part_leaps(pitch, heard).astype(float)


def _part_leaps(pitch: Floats, heard: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return `heard` with a short rest before each leap of about an octave or more between two lasting pitches.

    Without the rest, the network would take the leap for a tracker's slip within one note.
    """
    jumps = np.abs(np.diff(pitch)) > _NEARLY_AN_OCTAVE
    # Each stretch between two edges is either a rest or singing without a jump.
    edges = np.concatenate([[0], np.flatnonzero(jumps | (heard[1:] != heard[:-1])) + 1, [len(pitch)]])
    lasting = (np.diff(edges) * FRAME_SECONDS > LONGEST_SLIP) & heard[edges[:-1]]
    leaps = edges[1:-1][lasting[:-1] & lasting[1:]]
    parted = heard.copy()
    parted[leaps[:, None] - np.arange(1, _REST_FRAMES + 1)] = False
    return parted
