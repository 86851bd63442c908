"""One pitch for a note, from the pitches of its frames."""

import numpy as np

from scoring.notes import Floats

_VIBRATO_WINDOW = np.hanning(22)[1:-1]  # cancels swings of 5 Hz and faster
_MEDIAN, _MIDDLE = np.array([0.5]), np.linspace(0.3, 0.7, 9)  # quantiles
_SCOOP_SHARE, _LONGEST_SCOOP, _FALL = 0.5, 0.2, 0.05  # the last two are in seconds
_FURTHEST_FRAME = 3.5  # semitones from the median
_VIBRATO_FROM, _WHOLLY_SMOOTHED_FROM = 0.3, 0.5  # seconds of a note


def fold(pitch: Floats, centre: float) -> Floats:
    """Each pitch in the octave nearest to `centre`."""
    return np.asarray(pitch - 12 * np.round((pitch - centre) / 12))


def centre_pitch(pitch: Floats, weights: Floats, since: Floats, length: float) -> float:
    """Where the note settles: past its scoop, short of its fall, and in the middle of its vibrato.

    `since` is each frame's time from the onset. Nothing may jump with it, or the pitch of a short note would depend on
    where the frames happen to fall.
    """
    settled = np.minimum(since / min(_SCOOP_SHARE * length, _LONGEST_SCOOP), 1) ** 2
    weights = weights * settled * np.minimum((length - since) / _FALL, 1) + 1e-12
    order = np.argsort(pitch)
    pitch = fold(pitch, float(pitch[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]]))
    weights = weights * np.clip(_FURTHEST_FRAME - np.abs(pitch - _mean_at(_MEDIAN, pitch, weights)), 1e-6, 1)
    centre = _mean_at(_MIDDLE, pitch, weights)
    if length < _VIBRATO_FROM:
        return centre
    middle = slice(len(_VIBRATO_WINDOW) // 2, len(_VIBRATO_WINDOW) // 2 + len(pitch))
    smooth = np.convolve(pitch * weights, _VIBRATO_WINDOW) / (np.convolve(weights, _VIBRATO_WINDOW) + 1e-30)
    share = min((length - _VIBRATO_FROM) / (_WHOLLY_SMOOTHED_FROM - _VIBRATO_FROM), 1)
    return (1 - share) * centre + share * _mean_at(_MEDIAN, smooth[middle], weights)


def _mean_at(quantiles: Floats, values: Floats, weights: Floats) -> float:
    """The mean of some weighted quantiles, interpolated so that a tiny change in the weights can't make it jump."""
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(np.interp(total[-1] * quantiles, total - weights[order] / 2, values[order]).sum()) / len(quantiles)
