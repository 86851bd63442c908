"""One pitch for a note, from the pitches of its frames."""

import numpy as np

from realtime.hearing.frames import FRAME_SECONDS
from scoring.notes import Floats

_VIBRATO_WINDOW = np.hanning(22)[1:-1]  # cancels swings of 5 Hz and faster


def weighted_median(values: Floats, weights: Floats) -> float:
    """The weighted median, interpolated so that a tiny change in the weights can't make it jump."""
    order = np.argsort(values)
    order = order[weights[order] > 0]
    total = np.cumsum(weights[order])
    return float(np.interp(total[-1] / 2, total - weights[order] / 2, values[order]))


def fold(pitch: Floats, centre: float) -> Floats:
    """Each pitch in the octave nearest to `centre`."""
    return np.asarray(pitch - 12 * np.round((pitch - centre) / 12))


def centre_pitch(pitch: Floats, weights: Floats) -> float:
    """Where the note settles: past its scoop, short of its fall, and in the middle of its vibrato."""
    since = (np.arange(len(pitch)) + 0.5) * FRAME_SECONDS
    length = len(pitch) * FRAME_SECONDS
    weights = weights * np.minimum(since / min(0.5 * length, 0.2), 1) ** 2 * np.minimum((length - since) / 0.05, 1)
    commonest = float(np.sort(pitch)[np.searchsorted(np.cumsum(weights[np.argsort(pitch)]), weights.sum() / 2)])
    pitch = fold(pitch, commonest)
    rough = weighted_median(pitch, weights)
    weights = weights * np.clip(3.5 - np.abs(pitch - rough), 1e-6, 1)
    if length < 0.3:
        return weighted_median(pitch, weights)
    middle = slice(len(_VIBRATO_WINDOW) // 2, len(_VIBRATO_WINDOW) // 2 + len(pitch))
    smooth = np.convolve(pitch * weights, _VIBRATO_WINDOW) / (np.convolve(weights, _VIBRATO_WINDOW) + 1e-30)
    share = min((length - 0.3) / 0.2, 1)
    return (1 - share) * weighted_median(pitch, weights) + share * weighted_median(smooth[middle], weights)
