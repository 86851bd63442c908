"""Which sung note stands for which target note.

A path is a list of pairs, in order in both melodies. It gains for each pair whose pitch fits a key and for each step
whose length fits a tempo, and pays for each note that it leaves out. The best path is found exactly, over a few likely
keys and a grid of tempos between which it may drift. Gains are on the scale of log odds against chance.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.notes import Floats, Indices, Notes
from scoring.robust import median
from scoring.tonality import tuning_offset

Gains = NDArray[np.float32]
Number = TypeVar("Number", float, NDArray[Any])
Cell = tuple[int, int, int]
"""A sung note, a tempo and a target note."""

MAX_NOTES = 2000
REACH = 3
"""A step spans up to this many notes of either melody. A longer gap is a jump, whose timing is not judged."""
TEMPOS = np.exp(0.18 * np.arange(-5, 6))

MISSED, MISSED_REPEAT = 1.2, 0.7  # a repeated pitch is often slurred into the note before
LATE_START, EARLY_STOP = 2.0, 2.0  # about the most that the notes before and after the attempt can cost
JUMP, JUMP_PER_NOTE = 2.5, 0.3
PIECE = 1.8  # what it costs to take a mere piece for a note
TEMPO_CHANGE = 0.8
INTERVAL_ONLY = 1.2  # a right interval from a wrong note gains this much less, so the path follows a drifting key
WRITTEN_KEY = 0.6
HOPELESS_KEY = 10  # how far behind in the rough alignment a key may be and still be tried
GAP_BLUR = 0.06  # seconds added to every step, since short ones are timed less exactly

# A singer may or may not keep the beat across a missed or extra note, so such a step loses little for its timing.
_RHYTHM_FLOORS = np.full((REACH, REACH), -0.5, dtype=np.float32)
_RHYTHM_FLOORS[-1, -1] = -np.inf


@dataclass(frozen=True, eq=False)
class Alignment:
    """Target note `target[k]` was sung as note `recall[k]`. Both rise strictly."""

    target: Indices
    recall: Indices
    strength: float
    """The path's gain as a share of a perfect take's with as many notes: 1 at best, and near or below 0 by chance."""


def align(
    target: Notes, recall: Notes, pieces: Floats | float = 0, *, unfinished: bool = False, along: bool = False
) -> Alignment:
    """Pair two melodies, each in onset order. Unless the recall is empty there is at least one pair.

    `pieces` is the chance that each sung note is only a piece of another. `unfinished` makes stopping early free.
    `along` says that both melodies are on one clock.
    """
    for name, notes in (("target", target), ("recall", recall)):
        if len(notes) > MAX_NOTES:
            raise InputError(f"The {name} has {len(notes):,} notes and the limit is {MAX_NOTES:,}. Score it in parts.")
    if len(recall) == 0:
        return Alignment(np.empty(0, np.intp), np.empty(0, np.intp), 0.0)
    lattice = _Lattice(target, recall, pieces, unfinished=unfinished, along=along)
    lattice.fill()
    return lattice.best_path()


def _pitch_gain(semitones: Number) -> Number:
    """2 if exact, 0 at a semitone, and never below -1.4."""
    gain: Number = 2.176 / (0.64 + semitones * semitones) - 1.4
    return gain


def _rhythm_gain(log_ratio: Number) -> Number:
    """1 if exact, 0 at a third too long, and never below -2."""
    gain: Number = 0.6 / (0.2 + log_ratio * log_ratio) - 2
    return gain


def _spans(values: Floats) -> Floats:
    """Row r holds each value less the one `REACH - r` before it. Rounded, so that float error never settles a tie."""
    before = np.maximum(np.arange(len(values)) - np.arange(REACH, 0, -1)[:, None], 0)
    return np.asarray(values - values[before]).round(6)


def _likely_keys(target: Floats, recall: Floats) -> Floats:
    """The shifts under which most pitches agree in order, by a rough alignment that ignores time."""
    tuning, middle = tuning_offset(recall) - tuning_offset(target), median(recall)
    keys = tuning + np.arange(np.floor(middle - target.max()) - 2, np.ceil(middle - target.min()) + 2.5, 0.5)
    doubled = 2 * (target[:, None] + keys).astype(np.float32)
    # A pair gains up to 3 and a missed note costs 1. Row i is kept i too high, so missing up to 3 is a plain maximum.
    slope = np.arange(len(target) + 1, dtype=np.float32)[:, None]
    best = np.repeat(np.maximum(0, slope - LATE_START), len(keys), axis=1)
    for pitch in (2 * recall).tolist():
        np.maximum(best[1:], best[:-1] + np.maximum(4 - np.abs(doubled - pitch), 1), out=best[1:])
        best[1:] = np.maximum(best[1:], best[:-1])
        best[2:] = np.maximum(best[2:], best[:-2])
    gains = ((best - slope).max(axis=0) + _written_key_gain(keys)).round(3)
    ranked = np.argsort(-gains, kind="stable")[: 5 if len(target) * len(recall) <= 20_000 else 1]
    return np.asarray(keys[ranked[gains[ranked] >= gains.max() - HOPELESS_KEY]])


def _written_key_gain(keys: Floats) -> Floats:
    return np.where(np.abs((keys + 6) % 12 - 6) < 0.49, WRITTEN_KEY, 0.0)


class _Lattice:
    """The best gain of a path that ends on each (sung note, tempo, key, target note).

    An extra note's cost is counted as a gain for pairing it, so passing over sung notes is free.
    """

    def __init__(self, target: Notes, recall: Notes, pieces: Floats | float, *, unfinished: bool, along: bool) -> None:
        keys = _likely_keys(target[:, 2], recall[:, 2])
        tempos = np.ones(1) if along else TEMPOS
        n, m = len(target), len(recall)

        errors = np.abs(recall[:, 2, None, None] - keys[:, None] - target[:, 2]).round(6).astype(np.float32)
        self.in_key = np.maximum(_pitch_gain(errors), _pitch_gain(errors - 12) - INTERVAL_ONLY)
        self.sung_intervals = _spans(recall[:, 2]).T.astype(np.float32, order="C")
        self.target_intervals = _spans(target[:, 2]).astype(np.float32)
        self.sung_gaps = np.log(_spans(recall[:, 0]).T + GAP_BLUR).astype(np.float32, order="C")
        self.target_gaps = np.log(_spans(target[:, 0])[:, None] * tempos[:, None] + GAP_BLUR).astype(np.float32)

        lengths = (recall[:, 1] - recall[:, 0]).round(6) + 1e-3
        self.extra = 0.2 + 1.6 * lengths / (lengths + median(lengths))  # a brief sound is the likelier extra
        self.extra -= PIECE * pieces
        self.pairing = np.repeat(self.extra[:, None].astype(np.float32), n, axis=1)
        if along:
            self.pairing += 1 + 1.5 * _rhythm_gain((recall[:, 0, None] - target[:, 0]) / 1.5)

        missed = np.full(n, MISSED)
        missed[1:][target[1:, 2] == target[:-1, 2]] = MISSED_REPEAT
        through = missed.cumsum()
        self.skips = (_spans(through) - missed).astype(np.float32)
        any_later_start = LATE_START + np.log1p(np.arange(n))  # the more places there are, the likelier a chance fit
        opening = _written_key_gain(keys)[:, None] - 0.5 * np.abs(np.log(tempos))[:, None, None]
        self.start = (opening - np.minimum(through - missed, any_later_start) * (not along)).astype(np.float32)
        self.stop = np.minimum(through[-1] - through, 0 if unfinished else EARLY_STOP).astype(np.float32)
        self.slope = JUMP_PER_NOTE * np.arange(n, dtype=np.float32)

        # Both note axes begin with REACH impossible cells, so that a step never reaches outside.
        self.padded = np.full((REACH + m, len(tempos), len(keys), REACH + n), -np.inf, dtype=np.float32)
        self.gains = self.padded[REACH:, :, :, REACH:]

    def fill(self) -> None:
        m, _, keys, n = self.gains.shape
        earlier = sliding_window_view(self.padded, n, axis=3)[:, :, :, :REACH].transpose(0, 3, 1, 2, 4)
        behind = np.full((keys, n + 1), -np.inf, dtype=np.float32)  # the best so far, before each target note
        before, after = behind[:, :-1], behind[:, 1:]
        jump = self.slope - JUMP_PER_NOTE + JUMP
        chunk = max(1, 500 // n)  # as many rows as stay in the processor's cache
        for first in range(0, m, chunk):
            for j, steps in enumerate(self._steps(slice(first, first + chunk)), first):
                steps += earlier[j : j + REACH]
                row = np.maximum(self.start, before - jump) + self.in_key[j]
                np.maximum(row, np.maximum.reduce(steps.reshape(-1, *row.shape)), out=row)
                row += self.pairing[j]
                changed = row - TEMPO_CHANGE
                np.maximum(row[1:], changed[:-1], out=row[1:])
                np.maximum(row[:-1], changed[1:], out=row[:-1])
                self.gains[j] = row
                reached = np.maximum.accumulate(np.maximum.reduce(row) + self.slope, axis=1)
                np.maximum(after, reached, out=after)

    def _steps(self, rows: slice) -> Gains:
        """The gain of each step, by (sung note, sung span, target span, tempo, key, target note)."""
        intervals = self.sung_intervals[rows, :, None, None, None, None] - self.target_intervals[:, None, None]
        pitch = np.maximum(self.in_key[rows, None, None, None], _pitch_gain(intervals) - INTERVAL_ONLY)
        rhythm = _rhythm_gain(self.sung_gaps[rows, :, None, None, None, None] - self.target_gaps[:, :, None])
        np.maximum(rhythm, _RHYTHM_FLOORS[:, :, None, None, None], out=rhythm)
        return np.ascontiguousarray(pitch - self.skips[:, None, None] + rhythm)

    def best_path(self) -> Alignment:
        ends = self.gains.max(axis=1) - self.stop
        j, key, i = map(int, np.unravel_index(ends.argmax(), ends.shape))
        strength = (ends[j, key, i] - self.extra.sum() + 1) / (3 * len(self.extra) + WRITTEN_KEY)
        cell: Cell | None = (j, int(self.gains[j, :, key, i].argmax()), i)
        pairs = []
        while cell is not None:
            pairs.append((cell[2], cell[0]))
            cell = self._before(key, *cell)
        target, recall = np.array(pairs[::-1], dtype=np.intp).T
        return Alignment(target, recall, min(1.0, float(strength)))

    def _before(self, key: int, j: int, tempo: int, i: int) -> Cell | None:
        """The cell that explains this one's gain; None if the path began here."""
        gain = self.gains.item(j, tempo, key, i) - self.pairing.item(j, i)
        gain -= 2e-5 + 5e-7 * abs(gain)  # the table is in single precision
        in_key = self.in_key.item(j, key, i)
        for t in (tempo, max(tempo - 1, 0), min(tempo + 1, self.gains.shape[1] - 1)):
            needed = gain + TEMPO_CHANGE * (t != tempo)
            for sung, wanted in product(range(1, min(REACH, j) + 1), range(1, min(REACH, i) + 1)):
                interval = self.sung_intervals.item(j, -sung) - self.target_intervals.item(-wanted, i)
                step = max(in_key, _pitch_gain(interval) - INTERVAL_ONLY) - self.skips.item(-wanted, i)
                rhythm = _rhythm_gain(self.sung_gaps.item(j, -sung) - self.target_gaps.item(-wanted, t, i))
                step += max(rhythm, _RHYTHM_FLOORS.item(-sung, -wanted))
                if self.gains.item(j - sung, t, key, i - wanted) + step >= needed:
                    return j - sung, t, i - wanted
            if self.start.item(t, key, i) + in_key >= needed:
                return None
        sources = self.gains[:j, :, key, :i] + self.slope[:i]
        j, tempo, i = map(int, np.unravel_index(sources.argmax(), sources.shape))
        return j, tempo, i
