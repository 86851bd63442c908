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


def sharpen(tracked: Floats, confidence: Floats, quick: Floats, periodicity: Floats) -> tuple[Floats, Floats]:
    """Each frame's pitch and confidence, moved towards the first estimate where the waveform repeats almost exactly."""
    difference = fold(quick - tracked, 0)
    share = np.clip(25 * periodicity - 23, 0, 1) * np.clip(3 - np.abs(difference), 0, 1)
    return tracked + share * difference, np.maximum(confidence, share)


def right_octave(centre: float, quick: Floats, periodicity: Floats) -> float:
    """Return the note's pitch `centre`, corrected if the waveform plainly repeats at another octave or a twelfth below.

    The evidence lies within the note, so a real leap is never flattened towards its neighbours.
    """
    clear = periodicity > 0.9
    if clear.mean() < 0.4:
        return centre
    for slip in (-12, 12, -19.02, -24):
        if np.mean(np.abs(quick[clear] - centre - slip) < 1.5) > 0.75:
            return centre + slip
    return centre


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
