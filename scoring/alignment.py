"""Which sung note stands for which target note.

A path is a list of pairs, in order in both melodies. It gains for each pair whose pitch fits a key and for each step
whose length fits a tempo, and pays for each note that it leaves out. The best path is found exactly, over a few likely
keys and a grid of tempos between which it may drift. Gains are on the scale of log odds against chance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.notes import Floats, Indices, Notes
from scoring.tonality import tuning_offset

Gains = NDArray[np.float32]

MAX_NOTES = 2000
REACH = 3
"""A step spans up to this many notes of either melody. A longer gap is a jump, whose timing is not judged."""
TEMPOS = np.exp(0.18 * np.arange(-5, 6))

MISSED, MISSED_REPEAT = 1.2, 0.7  # a repeated pitch is often slurred into the note before
LATE_START, EARLY_STOP = 3.5, 2.0  # the most that the notes before and after the attempt can cost
JUMP, JUMP_PER_NOTE = 2.5, 0.3
TEMPO_CHANGE = 0.8
INTERVAL_ONLY = 1.2  # a right interval from a wrong note gains this much less, so the path follows a drifting key
WRITTEN_KEY = 0.6
GAP_BLUR = 0.06  # seconds added to every step, since short ones are timed less exactly


@dataclass(frozen=True, eq=False)
class Alignment:
    """Target note `target[k]` was sung as note `recall[k]`. Both rise strictly."""

    target: Indices
    recall: Indices
    strength: float
    """The path's gain as a share of a perfect take's with as many notes: 1 at best, and near or below 0 by chance."""


def align(target: Notes, recall: Notes, *, partial: bool = False, along: bool = False) -> Alignment:
    """Pair two melodies, each in onset order. Unless the recall is empty there is at least one pair.

    `partial` makes stopping early free. `along` says that both are on one clock.
    """
    for name, notes in (("target", target), ("recall", recall)):
        if len(notes) > MAX_NOTES:
            raise InputError(f"The {name} has {len(notes):,} notes and the limit is {MAX_NOTES:,}. Score it in parts.")
    if len(recall) == 0:
        return Alignment(np.empty(0, np.intp), np.empty(0, np.intp), 0.0)
    lattice = _Lattice(target, recall, partial=partial, along=along)
    lattice.fill()
    return lattice.best_path()


def _pitch_gain(semitones: Floats | Gains) -> Gains:
    return np.asarray(-1.4 + 3.4 / (1 + np.square(semitones / 0.8)), dtype=np.float32)


def _rhythm_gain(log_ratio: Floats | Gains) -> Gains:
    return np.asarray(-2 + 3 / (1 + np.square(log_ratio / 0.45)), dtype=np.float32)


def _spans(values: Floats) -> Floats:
    """Row r holds each value less the one `REACH - r` before it. Rounded, so that float error never settles a tie."""
    padded = np.concatenate([np.full(REACH, values[0]), values])
    return np.round(values - sliding_window_view(padded, len(values))[:REACH], 6)


def _likely_keys(target: Floats, recall: Floats) -> Floats:
    """The shifts under which most pitches agree in order, by a rough alignment that ignores time."""
    tuning, middle = tuning_offset(recall) - tuning_offset(target), np.median(recall)
    keys = tuning + np.arange(np.floor(middle - target.max()) - 2, np.ceil(middle - target.min()) + 2.5, 0.5)
    wanted = (target + keys[:, None]).astype(np.float32)
    slope = np.arange(len(target) + 1, dtype=np.float32)
    best = np.tile(-np.minimum(slope, LATE_START), (len(keys), 1))
    for pitch in recall.astype(np.float32):
        paired = best[:, :-1] + np.maximum(3 - 2 * np.abs(wanted - pitch), 0)
        np.maximum(best[:, 1:], paired, out=best[:, 1:])
        best = np.maximum.accumulate(best + slope, axis=1) - slope
    ranked = np.argsort(-np.round(best.max(axis=1) + _written_key_gain(keys), 3), kind="stable")
    return np.asarray(keys[ranked[: 5 if len(target) * len(recall) <= 20_000 else 1]])


def _written_key_gain(keys: Floats) -> Floats:
    return WRITTEN_KEY * (np.abs((keys + 6) % 12 - 6) < 0.49)


class _Lattice:
    """The best gain of a path that ends on each (sung note, key, tempo, target note).

    An extra note's cost is counted as a gain for pairing it, so passing over sung notes is free.
    """

    def __init__(self, target: Notes, recall: Notes, *, partial: bool, along: bool) -> None:
        keys = _likely_keys(target[:, 2], recall[:, 2])
        tempos = np.ones(1) if along else TEMPOS
        n, m = len(target), len(recall)

        errors = np.round(recall[:, 2, None, None] - keys[:, None] - target[:, 2], 6)
        self.in_key = np.maximum(_pitch_gain(errors), _pitch_gain(np.abs(errors) - 12) - INTERVAL_ONLY)
        self.sung_intervals = _spans(recall[:, 2]).T.astype(np.float32)
        self.target_intervals = _spans(target[:, 2]).astype(np.float32)
        self.sung_gaps = np.log(_spans(recall[:, 0]).T + GAP_BLUR).astype(np.float32)
        self.target_gaps = np.log(_spans(target[:, 0])[:, None] * tempos[:, None] + GAP_BLUR).astype(np.float32)

        lengths = np.round(recall[:, 1] - recall[:, 0], 6) + 1e-3
        self.extra = 0.2 + 1.6 * lengths / (lengths + np.median(lengths))
        self.pairing = np.broadcast_to(self.extra[:, None], (m, n)).astype(np.float32)
        if along:
            self.pairing += 1 + 1.5 * _rhythm_gain((recall[:, 0, None] - target[:, 0]) / 1.5)

        missed = np.where(np.diff(target[:, 2], prepend=np.inf) == 0, MISSED_REPEAT, MISSED)
        through = np.cumsum(missed)
        self.skips = (_spans(through) - missed).astype(np.float32)
        opening = _written_key_gain(keys)[:, None, None] - 0.5 * np.abs(np.log(tempos))[:, None]
        self.start = (opening - np.minimum(through - missed, LATE_START) * (not along)).astype(np.float32)
        self.stop = np.minimum(through[-1] - through, 0 if partial else EARLY_STOP)
        self.slope = JUMP_PER_NOTE * np.arange(n, dtype=np.float32)

        self.gains = np.full((REACH + m, len(keys), len(tempos), REACH + n), -np.inf, dtype=np.float32)
        self.jumps = np.full((m, len(keys), 1, n), -np.inf, dtype=np.float32)

    def _steps(self, sung: slice, wanted: slice) -> tuple[Gains, Gains]:
        """Pitch and rhythm gains by (sung note, sung span, target span, key, tempo, target note)."""
        intervals = self.sung_intervals[sung, :, None, None, None, None] - self.target_intervals[:, None, None, wanted]
        pitch = np.maximum(self.in_key[sung, None, None, :, None, wanted], _pitch_gain(intervals) - INTERVAL_ONLY)
        rhythm = _rhythm_gain(self.sung_gaps[sung, :, None, None, None, None] - self.target_gaps[:, None, :, wanted])
        return pitch - self.skips[:, None, None, wanted], rhythm

    def fill(self) -> None:
        m, n = self.pairing.shape
        earlier = np.moveaxis(sliding_window_view(self.gains, n, axis=3)[:, :, :, :REACH], 3, 1)
        best = np.full(self.jumps.shape[1:], -np.inf, dtype=np.float32)
        chunk = max(1, 500 // n)  # as many rows as stay in the processor's cache
        for first in range(0, m, chunk):
            pitch, rhythm = self._steps(slice(first, first + chunk), slice(None))
            for j, steps in enumerate(pitch + rhythm, first):
                self.jumps[j, ..., 1:] = (np.maximum.accumulate(best + self.slope, axis=2) - self.slope)[
                    ..., :-1
                ] - JUMP
                steps += earlier[j : j + REACH]
                entered = np.maximum(self.start, self.jumps[j]) + self.in_key[j, :, None]
                row = np.maximum(steps.max(axis=(0, 1)), entered) + self.pairing[j]
                changed = row - TEMPO_CHANGE
                np.maximum(row[:, 1:], changed[:, :-1], out=row[:, 1:])
                np.maximum(row[:, :-1], changed[:, 1:], out=row[:, :-1])
                self.gains[REACH + j, :, :, REACH:] = row
                np.maximum(best, row.max(axis=1, keepdims=True), out=best)

    def best_path(self) -> Alignment:
        ends = self.gains[REACH:, :, :, REACH:].max(axis=2) - self.stop
        j, key, i = map(int, np.unravel_index(ends.argmax(), ends.shape))
        strength = (ends[j, key, i] - self.extra.sum() + 1) / (3 * len(self.extra) + WRITTEN_KEY)
        tempo = int(self.gains[REACH + j, key, :, REACH + i].argmax())
        pairs = []
        cell: tuple[int, int, int] | None = (j, tempo, i)
        while cell is not None:
            pairs.append((cell[2], cell[0]))
            cell = self._before(key, *cell)
        target, recall = np.array(pairs[::-1], dtype=np.intp).T
        return Alignment(target, recall, min(1.0, float(strength)))

    def _before(self, key: int, j: int, tempo: int, i: int) -> tuple[int, int, int] | None:
        """The (sung note, tempo, target note) from which the best path reached this one; None if it began here."""
        tempos = np.arange(self.gains.shape[2])
        change = np.where(np.abs(tempos - tempo) > 1, np.inf, TEMPO_CHANGE * (tempos != tempo))
        pitch, rhythm = self._steps(slice(j, j + 1), slice(i, i + 1))
        earlier = self.gains[j : j + REACH, key, :, i : i + REACH].transpose(0, 2, 1)
        steps = earlier + pitch[0, :, :, key, :, 0] + rhythm[0, :, :, 0, :, 0] - change
        start, jump = (self.start[key, :, i] - change).max(), self.jumps[j, key, 0, i]
        if steps.max() >= max(start, jump) + self.in_key[j, key, i]:
            sung, wanted, tempo = map(int, np.unravel_index(steps.argmax(), steps.shape))
            return j - REACH + sung, tempo, i - REACH + wanted
        if start >= jump:
            return None
        sources = self.gains[REACH : REACH + j, key, :, REACH : REACH + i] + self.slope[:i]
        j, tempo, i = map(int, np.unravel_index(sources.argmax(), sources.shape))
        return j, tempo, i
