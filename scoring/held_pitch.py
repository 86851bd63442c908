"""The pitch curve of one held note, which `measures/long_note.py` and `measures/vibrato.py` describe.

A curve has shape (frames,): cents from the note's own pitch, one every `STEP`. Every number here is our own choice.
"""

import numpy as np

from scoring.notes import CENTS_PER_SEMITONE, OCTAVE, OFFSET, ONSET, PITCH, Contour, Floats, Notes, hz_to_midi

STEP = 0.01
"""Seconds from one frame of a curve to the next."""
MIN_SECONDS, MIN_VOICED_FRAMES = 0.5, 5
"""Less voice than this in the pitch track gives no curve."""
BREATH = 0.25
"""Seconds. Notes parted by no longer a silence are pieces of one held sound, such as a scoop and its note."""

_OCTAVE_CENTS = OCTAVE * CENTS_PER_SEMITONE


def held_curve(recall: Notes, index: int, contour: Contour) -> Floats | None:
    """The curve of sung note `index` and the notes joined to it, or None if there is too little voice.

    The tracker's octave slips are folded back, and unvoiced stretches are bridged by straight lines.
    """
    silences = recall[1:, ONSET] - recall[:-1, OFFSET]
    sound_of_note = np.concatenate([[0], np.cumsum(silences > BREATH)])
    pieces = recall[sound_of_note == sound_of_note[index]]
    voiced = (contour.hz > 0) & (contour.time >= pieces[0, ONSET]) & (contour.time <= pieces[:, OFFSET].max())
    time = contour.time[voiced]
    if len(time) < MIN_VOICED_FRAMES or time[-1] - time[0] < MIN_SECONDS:
        return None
    cents = CENTS_PER_SEMITONE * (hz_to_midi(contour.hz[voiced]) - recall[index, PITCH])
    folded = (cents + _OCTAVE_CENTS / 2) % _OCTAVE_CENTS - _OCTAVE_CENTS / 2
    return np.asarray(np.interp(np.arange(time[0], time[-1], STEP), time, folded))


def smooth(curve: Floats, seconds: float) -> Floats:
    """The mean over a window around each frame. At the ends the window keeps its length and moves inward.

    The window may end part way through a frame, so that it can span exactly one cycle of a vibrato and cancel it.
    """
    width = seconds / STEP
    edges = np.arange(len(curve) + 1)
    sum_to_edge = np.concatenate([[0], np.cumsum(curve)])
    middles = edges[:-1] + 0.5
    starts = np.clip(middles - width / 2, 0, len(curve) - width)
    window_sums = np.interp(starts + width, edges, sum_to_edge) - np.interp(starts, edges, sum_to_edge)
    return np.asarray(window_sums / width)
