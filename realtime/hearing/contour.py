"""The pitch track of a whole take, in which each frame has the benefit of those around it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoring.notes import Floats

# These are our own choices.
_REACH = 6  # frames on either side
_NEARNESS = np.exp(-np.abs(np.arange(-_REACH, _REACH + 1)) / 3)
_AGREEING = 1.5  # semitones from the neighbours' pitch
_TRUSTED = 0.9  # a frame with this confidence keeps its pitch, whatever its neighbours say
_FRAMES_AT_ONCE = 4096  # bounds the memory that a long take needs


def mended(pitch: Floats, confidence: Floats) -> Floats:
    """`pitch`, in which a doubtful frame that strays from its neighbours takes their weighted median."""
    pitches = sliding_window_view(np.pad(pitch, _REACH), len(_NEARNESS))
    weights = sliding_window_view(np.pad(confidence, _REACH), len(_NEARNESS))
    result, doubtful = pitch.copy(), np.flatnonzero(confidence < _TRUSTED)
    for frames in np.split(doubtful, range(_FRAMES_AT_ONCE, len(doubtful), _FRAMES_AT_ONCE)):
        order = pitches[frames].argsort(axis=1)
        running = np.take_along_axis(weights[frames] ** 2 * _NEARNESS, order, axis=1).cumsum(axis=1)
        middle = (running < running[:, -1:] / 2).sum(axis=1)
        median = pitches[frames, order[np.arange(len(frames)), middle]]
        result[frames] = np.where(np.abs(pitch[frames] - median) > _AGREEING, median, pitch[frames])
    return result
