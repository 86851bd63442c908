"""The few pitches that a frame could have, each described for the tracker's network, and the winner's exact pitch.

Three curves are drawn over a grid of pitches, each by one matrix product:
- salience: how well a comb of harmonics fits the spectrum, after Camacho and Harris's SWIPE (2008);
- contrast: the same once the spectrum's broad shape is divided out, which helps in coloured noise;
- periodicity: the autocorrelation, corrected for the window after Boersma (1993).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from realtime.hearing.batch import Batch
from realtime.hearing.frames import RATE, Table
from realtime.hearing.spectra import BIN_CENTRES, BIN_HZ, BINS, TAPER, WINDOW, Spectra
from scoring.notes import hz_to_midi, midi_to_hz

Indices = NDArray[np.intp]

CANDIDATES = 8
_STEPS = 4  # grid steps in a semitone
_GRID = 31.0 + np.arange(268) / _STEPS  # two semitones beyond A1 and C7, for vibrato and scoops
_HZ = midi_to_hz(_GRID)
_HARMONIC = BIN_CENTRES[:, None] / _HZ  # which harmonic each bin is, of each pitch
_TOP_HARMONIC = 28  # higher ones move too far in one step; with fewer, a rumble hides a low voice
_FIRST_VOICE_BIN = 3  # 47 Hz
_TEETH = 1 / (1 + (_HARMONIC / _TOP_HARMONIC) ** 4) * (np.arange(BINS)[:, None] >= _FIRST_VOICE_BIN)

# A candidate is described by the spectrum at these multiples of its frequency, and by the curves around it.
_MULTIPLES = np.array([1 / 3, 1 / 2, 2 / 3, 1, 4 / 3, 3 / 2, 2, 5 / 2, 3, 4, 5, 6], np.float32)
_WHOLE_MULTIPLES = (_MULTIPLES % 1 == 0).astype(np.float32)
_RELATIVES = np.array([0, -12, 12, -19, 19]) * _STEPS  # the pitches that one is most often mistaken for
_NEIGHBOURS = np.array([-2, 0, 2])
_TRUST_IN_THE_PAST = 0.5
_MAINS = hz_to_midi([50, 60, 100, 120, 150, 180, 200, 240, 250, 300]).astype(np.float32)
_BETWEEN_MAINS = (_MAINS[1:] + _MAINS[:-1]) / 2
WIDTH = 2 * len(_MULTIPLES) + 3 * len(_RELATIVES) + 2 * len(_NEIGHBOURS) + 6

_EXACT_HARMONICS = np.arange(1, 15, dtype=np.float32)
_SEARCH = np.arange(-4, 5)  # bins around the place where a harmonic is expected
_SEARCH_SHARE = 0.02  # how far a candidate may be from the true pitch


def _comb() -> Table:
    teeth = np.cos(2 * np.pi * _HARMONIC) * _TEETH / np.sqrt(np.maximum(_HARMONIC, 0.5)) * (_HARMONIC > 0.25)
    return np.asarray(teeth / np.linalg.norm(np.maximum(teeth, 0), axis=0), dtype=np.float32)


def _correlator() -> Table:
    own = np.correlate(TAPER, TAPER, "full")[WINDOW - 1 :]
    window_correlation = np.interp(RATE / _HZ, np.arange(WINDOW), own / own[0])
    return np.asarray(np.cos(2 * np.pi * _HARMONIC) * _TEETH / window_correlation, dtype=np.float32)


_COMB, _CORRELATOR = _comb(), _correlator()


@dataclass(frozen=True)
class Candidates:
    """Each is shaped (frames, CANDIDATES), and the likeliest by a rough measure comes first."""

    pitch: Table
    """In MIDI numbers, to within about a third of a semitone."""
    periodicity: Table
    description: Table
    """With a last axis of `WIDTH` values."""


@dataclass(frozen=True)
class _Curves:
    """Each is shaped (frames, grid)."""

    salience: Table
    contrast: Table
    periodicity: Table
    just_now: Table
    """The mean contrast of the two frames before."""
    lately: Table
    """The same of eight."""
    promise: Table
    """The curve whose peaks are the candidates."""


def propose(batch: Batch, spectra: Spectra) -> Candidates:
    """It goes by the last few frames too, and never looks ahead."""
    curves = _draw(batch, spectra)
    places, pitch = _peaks(curves.promise)
    periodicity = curves.periodicity[np.arange(len(places))[:, None], places]
    return Candidates(pitch, periodicity, _describe(spectra, curves, places, pitch))


def _draw(batch: Batch, spectra: Spectra) -> _Curves:
    sharpened = spectra.standing_out * spectra.standing_out * spectra.standing_out
    contrast = sharpened @ _COMB
    contrast /= np.sqrt(np.vecdot(sharpened, sharpened))[:, None] + 1e-20
    periodicity = spectra.power @ _CORRELATOR
    periodicity /= spectra.power[:, _FIRST_VOICE_BIN:].sum(axis=1, keepdims=True) + 1e-20

    just_now = np.asarray(np.add(*batch.earlier("contrast", contrast, (1, 2))) / 2, np.float32)
    lately = np.asarray(sum(batch.earlier("contrast just now", just_now, (2, 4, 6)), just_now) / 4, np.float32)
    promise = np.asarray(contrast + _TRUST_IN_THE_PAST * just_now, np.float32)
    return _Curves(spectra.partials @ _COMB, contrast, periodicity, just_now, lately, promise)


def _describe(spectra: Spectra, curves: _Curves, places: Indices, pitch: Table) -> Table:
    """The network's inputs for each candidate. The scales bring them to about ±2, and the weights rely on them."""
    bins = _flat((_in_bins(pitch)[..., None] * _MULTIPLES + 0.5).astype(np.intp), BINS)
    relatives, neighbours = (_flat(places[..., None] + steps, len(_GRID)) for steps in (_RELATIVES, _NEIGHBOURS))
    share_of_power = spectra.power.take(bins) @ _WHOLE_MULTIPLES
    own_level_db = spectra.level_db[:, None] + 10 * np.log10(share_of_power + 1e-4)
    looked_up: list[NDArray[np.floating]] = [
        6 * spectra.partials.take(bins),
        spectra.standing_out.take(bins) / 2,
        3 * curves.salience.take(relatives),
        3 * curves.contrast.take(relatives),
        curves.periodicity.take(relatives),
        2 * curves.just_now.take(neighbours),
        2 * curves.lately.take(neighbours),
    ]
    description = np.empty((*places.shape, WIDTH), np.float32)
    np.concatenate(looked_up, axis=2, out=description[..., :-6])
    description[..., -6] = np.maximum(own_level_db / 10, -5) + 2
    description[..., -5] = (pitch - 60) / 18
    description[..., -4] = near_mains(pitch)
    description[..., -3] = np.maximum(spectra.level_db[:, None] / 15, -4) + 1
    description[..., -2] = spectra.partials.sum(axis=1, keepdims=True) / 4 - 3  # high for a flat spectrum
    description[..., -1] = 3 * (curves.promise.take(relatives[..., 0]) - curves.promise.max(axis=1, keepdims=True))
    return description


def near_mains(pitch: Table) -> Table:
    """1 at a pitch at which the mains buzzes, falling to 0 within about 20 cents."""
    nearest = _MAINS[np.searchsorted(_BETWEEN_MAINS, pitch)]
    return np.asarray(np.exp(-np.square(np.minimum(np.abs(pitch - nearest), 0.5) / 0.1)))


def exact_pitch(spectra: Spectra, rough: Table) -> Table:
    """The pitch that the peaks of the first harmonics agree on, near each frame's `rough` one."""
    partials, expected = spectra.partials, _in_bins(rough)[:, None] * _EXACT_HARMONICS
    around = (expected + 0.5).astype(np.intp)[..., None] + _SEARCH
    within_reach = np.abs(around - expected[..., None]) <= 1 + _SEARCH_SHARE * expected[..., None]
    top = around[..., 0] + (partials.take(_flat(around, BINS)) * within_reach).argmax(axis=2)
    three = np.log(partials.take(_flat(top[..., None] + np.arange(-1, 2), BINS)) + 1e-6)
    shift = _vertex(three[..., 0], three[..., 1], three[..., 2])
    is_peak = (np.abs(shift) <= 0.5) & (top < BINS - 1)
    prominence = np.square(spectra.standing_out.take(_flat(top[..., None], BINS))[..., 0])
    # A harmonic counts for more the further it stands out, the louder it is, and the higher.
    weights = np.square(prominence) * np.exp(three[..., 1]) * _EXACT_HARMONICS * is_peak + 1e-12
    ratios = np.where(is_peak, (top + shift) / expected, 1)
    return np.asarray(rough + 12 * np.log2((ratios * weights).sum(axis=1) / weights.sum(axis=1)), dtype=np.float32)


def _peaks(curves: Table) -> tuple[Indices, Table]:
    """The grid places of each row's highest peaks, and their pitches between the places."""
    inner = curves[:, 1:-1]
    heights = np.where((inner > curves[:, :-2]) & (inner >= curves[:, 2:]), inner, -1)
    places, rows = np.empty((len(curves), CANDIDATES), np.intp), np.arange(len(curves))
    for rank in range(CANDIDATES):  # quicker than a partial sort, for so few
        places[:, rank] = best = heights.argmax(axis=1)
        heights[rows, best] = -2
    places += 1
    left, middle, right = (curves[rows[:, None], places + side] for side in (-1, 0, 1))
    between = _vertex(left, middle, right).clip(-0.5, 0.5)
    return places, (_GRID[places] + between / _STEPS).astype(np.float32)


def _in_bins(pitch: Table) -> Table:
    """Each pitch's place in the fine spectrum, in single precision."""
    return np.asarray(np.exp2((pitch - 69) / 12) * (440 / BIN_HZ))


def _vertex(left: Table, middle: Table, right: Table) -> Table:
    """Where a parabola through three values peaks, in steps from the middle one."""
    return np.asarray(0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-9))


def _flat(columns: Indices, width: int) -> Indices:
    """Indices for `take` into a table of this width. `columns` is (frames, m, n), and stops at the table's edges."""
    indices = np.maximum(columns, 0).reshape(len(columns), -1)
    np.minimum(indices, width - 1, out=indices)
    indices += np.arange(0, width * len(columns), width)[:, None]
    return np.asarray(indices.reshape(columns.shape))
