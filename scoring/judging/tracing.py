"""Lay the target over the sung pitch curve, as a listener who knows the tune does.

Legato singing hides notes from a transcriber that does not know the target. Here each target note claims the stretch
of the curve that suits its pitch and length best, so the evidence does not depend on where the notes were cut. It only
informs `overall`: the sung notes and their verdicts never come from it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoring.judging.alignment import Alignment
from scoring.judging.fit import Fit
from scoring.notes import Contour, Floats, Indices, Notes, hz_to_midi
from scoring.robust import median

FRAME = 0.016
"""Seconds on the target's clock, so that the singer's tempo changes nothing."""
MAX_FRAMES = 500_000
BAND = 40
"""Frames that a boundary may lie from where the note alignment puts it."""
MARGIN = 3
"""Target notes traced beyond each end of the attempt, in case they were sung but not cut apart."""
RING = 8
"""Frames for which a note without a contour is taken to sound on."""

# A voiced frame costs its squared error in semitones, up to WORST, or UNCLAIMED if no note claims it.
WORST, UNCLAIMED = 2.0, 0.9
# A note costs STIFFNESS times the squared log of its length over its expected length.
STIFFNESS, LAST_STIFFNESS = 5.0, 0.2  # singers cut the last note short


@dataclass(frozen=True, eq=False)
class Trace:
    """A run of notes on one pitch counts as one note, since a curve does not show repeats."""

    errors: Floats
    """For each note with any voice in it, the mean distance from its pitch in semitones, octaves aside."""
    stretches: Floats
    """The log of each note's length over its expected length, less the frame that rounding may add or take."""


def fold(semitones: Floats) -> Floats:
    return np.asarray(semitones - 12 * np.rint(semitones / 12))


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
    found = np.diff(bounds)
    owners = np.repeat(np.arange(len(notes)), found)
    misfit = np.minimum(np.abs(fold(curve[bounds[0] : bounds[-1]] - notes[owners, 2])), WORST).round(6)
    owners, misfit = owners[~np.isnan(misfit)], misfit[~np.isnan(misfit)]
    voiced = np.bincount(owners)
    errors = np.bincount(owners, misfit)[voiced > 0] / voiced[voiced > 0]
    stretches = np.log((np.clip(lengths, found - 1.01, found + 1.01) + 2) / (lengths + 2))[:-1]
    tempo = median(stretches) if len(stretches) else 0
    return Trace(errors, stretches - tempo)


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
    framed = np.diff(lowest)
    lengths = np.where(np.abs(framed - lengths) < 0.999, framed, lengths)  # rounding to frames is no strain
    spans = framed[:, None] + np.arange(1 - width, width)
    strains = STIFFNESS * np.log((np.abs(spans) + 2) / (lengths[:, None] + 2)) ** 2
    strains[-1] *= LAST_STIFFNESS
    strains[spans < 0] = np.inf
    by_start_and_end = sliding_window_view(strains.astype(np.float32), width, axis=1)[:, ::-1]

    cost, starts = np.zeros(width), []
    for pitch, first, last, strain in zip(pitches, lowest, lowest[1:], by_start_and_end, strict=False):
        misfit = np.minimum(fold(curve[first : last + width] - pitch) ** 2, WORST) - UNCLAIMED
        misfit[np.isnan(misfit)] = 0
        total = misfit.cumsum() - misfit
        start = cost - total[:width]
        starts.append((start - start.min()).astype(np.float32))
        cost = np.minimum.reduce(strain + starts[-1][:, None]) + total[-width:]
    places = [int(cost.argmin())]
    for start, strain in zip(reversed(starts), by_start_and_end[::-1], strict=True):
        places.append(int((strain[:, places[-1]] + start).argmin()))
    return [first + place for first, place in zip(lowest.tolist(), reversed(places), strict=True)]
