"""Lay the target over the sung pitch curve, as a listener who knows the tune does.

Legato singing hides notes from a transcriber that does not know the target. Here each target note claims the stretch
of the curve that suits its pitch and length best, so the evidence does not depend on where the notes were cut. It only
informs `overall`: the sung notes and their verdicts never come from it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoring.alignment import Alignment
from scoring.fit import Fit
from scoring.notes import Contour, Floats, Indices, Notes, hz_to_midi
from scoring.robust import median

FRAME = 0.016
"""Seconds on the target's clock, so that the singer's tempo changes nothing."""
MAX_FRAMES = 500_000
BAND = 60
"""Frames that a boundary may lie from where the note alignment puts it."""
MARGIN = 3
"""Target notes traced beyond each end of the attempt, in case they were sung but not cut apart."""
RING = 8
"""Frames for which a note without a contour is taken to sound on."""

# Costs of one voiced frame, in squared semitones, and of a note's squared log length ratio.
WORST, UNCLAIMED = 2.0, 0.9
STIFFNESS, LAST_STIFFNESS = 5.0, 1.0


@dataclass(frozen=True, eq=False)
class Trace:
    """A run of notes on one pitch counts as one note, since a curve does not show repeats."""

    errors: list[Floats]
    """Semitones from the expected pitch, octaves aside, in each voiced frame of each note that has any."""
    stretches: Floats
    """The log of each note's length over its expected length, less the frame that rounding may add or take."""


def fold(semitones: Floats) -> Floats:
    return (semitones + 6) % 12 - 6


def trace(target: Notes, recall: Notes, contour: Contour | None, pairs: Alignment, fit: Fit) -> Trace:
    """Trace the attempted part of the target. Without a contour, the notes themselves are the curve."""
    tempo_ratio = fit.tempo_ratio
    wanted, sung = target[pairs.target, 0], recall[pairs.recall, 0]
    attempted = target[max(pairs.target[0] - MARGIN, 0) : pairs.target[-1] + 1 + MARGIN]
    notes = attempted[np.concatenate([[True], np.abs(fold(np.diff(attempted[:, 2]))) > 0.25])]
    edges = np.append(notes[:, 0], attempted[-1, 1])

    expected_times = np.interp(edges, wanted, sung) + tempo_ratio * (edges - np.clip(edges, wanted[0], wanted[-1]))
    start = expected_times[0]
    expected_times -= start
    step = max(FRAME * tempo_ratio, expected_times[-1] / MAX_FRAMES)
    lowest = np.floor(expected_times / step + 0.499).astype(np.intp)
    times = start + step * (np.arange(lowest[-1] + 2 * BAND + 1) - BAND + 0.499)
    curve = _curve(times, recall, contour, RING * step) - fit.key

    lengths = np.diff(edges) * tempo_ratio / step
    bounds = _best_bounds(curve, notes[:, 2], lengths, lowest)
    claimed = (curve[first:last] - pitch for first, last, pitch in zip(bounds, bounds[1:], notes[:, 2], strict=False))
    errors = [fold(frames[~np.isnan(frames)]).round(6) for frames in claimed]
    found = np.diff(bounds)
    stretches = np.log((np.clip(lengths, found - 1.01, found + 1.01) + 2) / (lengths + 2))[:-1]
    tempo = median(stretches) if len(stretches) else 0
    return Trace([frames for frames in errors if len(frames)], stretches - tempo)


def _curve(times: Floats, recall: Notes, contour: Contour | None, ring: float) -> Floats:
    """MIDI pitch at each time, and NaN where nothing sounds."""
    if contour is None or len(contour.time) < 2:
        latest = np.searchsorted(recall[:, 0], times) - 1
        return np.where((latest >= 0) & (times < recall[latest, 1] + ring), recall[latest, 2], np.nan)
    nearest = np.searchsorted((contour.time[1:] + contour.time[:-1]) / 2, times)
    sounding = (contour.hz[nearest] > 0) & (np.abs(contour.time[nearest] - times) < 0.05)
    sounding &= (times >= recall[0, 0]) & (times <= recall[:, 1].max())
    return hz_to_midi(np.where(sounding, contour.hz[nearest], np.nan))


def _best_bounds(curve: Floats, pitches: Floats, lengths: Floats, lowest: Indices) -> list[int]:
    """The cheapest frame for each note's start and for the end, by dynamic programming within the band."""
    width = 2 * BAND + 1
    silent = np.isnan(curve)
    unclaimed = np.concatenate([[0], UNCLAIMED * (~silent).cumsum()])
    cost = unclaimed[:width]
    spread, choices = np.arange(width - 1, -width, -1), []
    for index, (first, last) in enumerate(zip(lowest.tolist(), lowest[1:].tolist(), strict=False)):
        frames = slice(first, last + width - 1)
        misfit = np.where(silent[frames], 0, np.minimum(fold(curve[frames] - pitches[index]) ** 2, WORST))
        total = np.concatenate([[0], misfit.cumsum()])
        span = last - first + spread
        stiffness = STIFFNESS if index < len(pitches) - 1 else LAST_STIFFNESS
        strain = np.where(span < 0, np.inf, stiffness * np.log((np.abs(span) + 2) / (lengths[index] + 2)) ** 2)
        options = sliding_window_view(strain, width)[::-1] + (cost - total[:width])  # by (end, start)
        choices.append(options.argmin(axis=1))
        cost = options[np.arange(width), choices[-1]] + total[-width:]
    places = [int((cost - unclaimed[lowest[-1] : lowest[-1] + width]).argmin())]
    for choice in reversed(choices):
        places.append(int(choice[places[-1]]))
    return [first + place for first, place in zip(lowest.tolist(), reversed(places), strict=True)]
