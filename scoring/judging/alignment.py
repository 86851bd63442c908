"""Which sung note stands for which target note.

A path is a list of pairs, in order in both melodies. It gains for each pair whose pitch fits its key and for each step
whose length fits its tempo, and pays for each note that it leaves out. Each path carries its own key, which follows the
singer, and may move through a grid of tempos. Gains are log odds against chance, and `weights.py` has them all.
A tie goes to the earliest place in the target.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.judging import weights
from scoring.judging.joins import DECIMALS, cost_unpaired
from scoring.notes import OCTAVE, OFFSET, ONSET, PITCH, Floats, Indices, Notes
from scoring.robust import median

Gains = NDArray[np.floating[Any]]
Cell = tuple[int, int, int]
"""A sung note, a tempo and a target note."""

MAX_NOTES = 2000
RECALL_REACH, TARGET_REACH = 3, 4
"""A step spans up to this many notes of each melody. A longer gap is a jump, whose timing is not judged."""
TEMPOS = np.exp(0.18 * np.arange(-5, 6))
OTHER_TEMPO = 0.5
"""The cost of starting at a tempo, for each unit of its log."""
GAP_BLUR = 0.06
"""Seconds added to every step, since short ones are timed less exactly."""
EXTRA_BY_LENGTH = (0.22, 0.35, 1), (0, 0.8, 1.7)
"""An extra note's length over its own plus the median length, and what it then costs as a multiple of the usual."""
ON_THE_CLOCK, OFF_THE_CLOCK, CLOCK_WIDTH = 2.5, -2.0, 0.67
"""In a sing-along, what a pair gains for its onset, and the seconds off at which it gets half way between the two."""

# The ways into a cell are numbered: first each size of step, and then these.
_STEPS = RECALL_REACH * TARGET_REACH
_START, _JUMP, _MOVES = _STEPS, _STEPS + 1, _STEPS + 2
_FIRST_PAIR = 0.5 * float(np.log(weights.ANY_PITCH + weights.IN_KEY))  # it sets the key, so it can't be wrong
_PERFECT_STEP = float(np.log(weights.ANY_PITCH + weights.IN_KEY + weights.RIGHT_INTERVAL)) + weights.RIGHT_LENGTH
_TIE_DECIMALS = 4
_LEAST_SECONDS = 1e-3
_PAIRS_AT_ONCE = 600  # of a sung note and a target note; more would not stay in the cache
_LENGTH_FLOORS = np.full((RECALL_REACH, TARGET_REACH, 1, 1), weights.ANY_LENGTH_ACROSS_A_FAULT, np.float32)
_LENGTH_FLOORS[0, 0] = weights.ANY_LENGTH


@dataclass(frozen=True, eq=False)
class Alignment:
    """Target note `target[k]` was sung as note `recall[k]`. Both rise strictly."""

    target: Indices
    recall: Indices
    strength: float
    """The path's gain as a share of a perfect take's with as many notes: 1 at best, and near or below 0 by chance."""


def align(target: Notes, recall: Notes, *, unfinished: bool = False, along: bool = False) -> Alignment:
    """Pair two melodies, each in onset order. Unless the recall is empty there is at least one pair.

    `unfinished` makes stopping early free. `along` says that both melodies are on one clock.
    """
    for name, notes in (("target", target), ("recall", recall)):
        if len(notes) > MAX_NOTES:
            raise InputError(f"The {name} has {len(notes):,} notes and the limit is {MAX_NOTES:,}. Score it in parts.")
    if len(recall) == 0:
        return Alignment(np.empty(0, np.intp), np.empty(0, np.intp), 0.0)
    lattice = _Lattice(target, recall, unfinished=unfinished, along=along)
    for sung, evidence in enumerate(lattice.evidence()):
        lattice.add(sung, evidence)
    return lattice.best_path()


class _Evidence(NamedTuple):
    """What one sung note says for each target note, whatever the path. The last axis is the target's."""

    shifts: Gains
    right_interval: Gains
    """Odds, for each size of step."""
    for_length: Gains
    """For each size of step and each tempo."""
    for_starting: Gains
    """For each tempo."""


class _Lattice:
    """The best path to each cell, one sung note at a time.

    A path is paid for each sung note that it pairs, in place of being charged for the others.
    """

    def __init__(self, target: Notes, recall: Notes, *, unfinished: bool, along: bool) -> None:
        self._target, self._recall, self._along = target, recall, along
        tempos, count = np.ones(1) if along else TEMPOS, len(target)
        self._notes = np.arange(count)

        lengths = (recall[:, OFFSET] - recall[:, ONSET]).round(DECIMALS) + _LEAST_SECONDS
        for_length = np.interp(lengths / (lengths + median(lengths)), *EXTRA_BY_LENGTH)
        self._extra = cost_unpaired(recall, weights.EXTRA_NOTE * for_length, weights.PIECE)
        missed = cost_unpaired(target, weights.MISSED_NOTE, weights.SLUR)
        missed_so_far = missed.cumsum()
        self._skipped = (_spans(missed_so_far, TARGET_REACH) - missed).astype(np.float32)
        late = 0 if along else np.minimum(missed_so_far - missed, weights.LATE_START + np.log1p(self._notes))
        self._start = _FIRST_PAIR - OTHER_TEMPO * np.abs(np.log(tempos))[:, None] - late
        self._stop = np.minimum(missed_so_far[-1] - missed_so_far, 0 if unfinished else weights.EARLY_STOP)
        self._sung_steps = _log_length(_spans(recall[:, ONSET], RECALL_REACH).T)
        self._target_steps = _log_length(_spans(target[:, ONSET], TARGET_REACH)[:, None] * tempos[:, None])

        # Of the latest sung notes, newest first. The last column stands for the cells before the target begins.
        self._gains = np.full((RECALL_REACH, len(tempos), count + 1), -np.inf, np.float32)
        self._keys = np.zeros((RECALL_REACH, count + 1), np.float32)
        self._earlier = np.maximum(self._notes - np.arange(1, TARGET_REACH + 1)[:, None], -1)
        # The best cell to jump from to each target note, and what it gains after the cost of the distance from note 0.
        self._jump_gains, self._jump_cells = np.full(count + 1, -np.inf), np.zeros(count + 1, np.intp)

        self._for_distance = weights.JUMP_PER_NOTE * self._notes
        self._for_jumping = _FIRST_PAIR - weights.JUMP - weights.JUMP_PER_NOTE * (self._notes - 1)

        self._moves = np.empty((len(recall), len(tempos), count), np.int8)
        self._jumped_from = np.empty((len(recall), count), np.int32)
        self._best_gain, self._best_end = -np.inf, (0, 0, 0)

    def evidence(self) -> Iterator[_Evidence]:
        """For each sung note. Several are worked out at once, which is quicker."""
        at_once = 1 + _PAIRS_AT_ONCE // len(self._target)
        for first in range(0, len(self._recall), at_once):
            sung = np.arange(first, min(first + at_once, len(self._recall)))
            with_earlier = sung[:, None] - np.arange(RECALL_REACH + 1)
            every_shift = np.zeros((*with_earlier.shape, len(self._target) + 1), np.float32)
            every_shift[..., :-1] = (self._recall[with_earlier.clip(0), PITCH, None] - self._target[:, PITCH]).round(
                DECIMALS
            )
            every_shift[with_earlier < 0] = 0
            shifts = every_shift[:, 0, :-1]
            intervals_off = shifts[:, None, None] - every_shift[:, 1:].take(self._earlier, axis=2)
            stretches = self._sung_steps[sung, :, None, None, None] - self._target_steps
            for_length = (weights.RIGHT_LENGTH - weights.ANY_LENGTH) * _bell(stretches / weights.LENGTH_WIDTH)
            from_written_key = (shifts[:, None] + OCTAVE / 2) % OCTAVE - OCTAVE / 2
            yield from map(
                _Evidence,
                shifts,
                weights.RIGHT_INTERVAL * _in_tune(intervals_off),
                np.maximum(for_length + weights.ANY_LENGTH, _LENGTH_FLOORS),
                self._start + weights.WRITTEN_KEY * _bell(from_written_key / weights.PITCH_WIDTH),
            )

    def add(self, sung: int, evidence: _Evidence) -> None:
        for_pitch, followed_keys = self._pitch_gains(evidence.shifts, evidence.right_interval)
        options = self._options(evidence, for_pitch)
        moves, gains = options.round(_TIE_DECIMALS).argmax(axis=0), options.max(axis=0) + self._extra[sung]
        if self._along:
            on_time = _bell((self._recall[sung, ONSET] - self._target[:, ONSET]) / CLOCK_WIDTH)
            gains += OFF_THE_CLOCK + (ON_THE_CLOCK - OFF_THE_CLOCK) * on_time

        # All tempos of a pair share the key of the best of them.
        tempos = gains.argmax(axis=0)
        best_moves, best_gains = moves[tempos, self._notes], gains[tempos, self._notes]
        keys = followed_keys[np.minimum(best_moves, _STEPS), self._notes]

        gains, self._moves[sung] = _with_tempo_changes(gains, moves)
        for latest, newest in ((self._gains, gains), (self._keys, keys)):
            latest[1:] = latest[:-1]
            latest[0, ..., :-1] = newest
        self._jumped_from[sung] = self._jump_cells[:-1]
        self._offer_jumps(sung, tempos, best_gains)

        if_last = (best_gains - self._stop).round(_TIE_DECIMALS)
        if if_last[note := int(if_last.argmax())] > self._best_gain:
            self._best_gain, self._best_end = if_last[note], (sung, int(tempos[note]), note)

    def _pitch_gains(self, shifts: Gains, right_interval: Gains) -> tuple[Gains, Gains]:
        """For each step into each target note: the gain, and the path's key after it. A last key is a fresh start's."""
        errors = shifts - self._keys.take(self._earlier, axis=1)
        in_key = weights.IN_KEY * _in_tune(errors)
        odds = in_key + right_interval + weights.OCTAVE_OFF * _in_tune(np.abs(errors) - OCTAVE) + weights.ANY_PITCH
        follows = (weights.FOLLOWS_IN_KEY * in_key + weights.FOLLOWS_INTERVAL * right_interval) / odds
        return np.log(odds), np.concatenate([(shifts - errors * (1 - follows)).reshape(_STEPS, -1), shifts[None]])

    def _options(self, evidence: _Evidence, for_pitch: Gains) -> Gains:
        """The gain by each move, shape (moves, tempos, target notes)."""
        so_far = (for_pitch - self._skipped)[:, :, None] + self._gains.take(self._earlier, axis=2).swapaxes(1, 2)
        options = np.empty((_MOVES, *so_far.shape[2:]), np.float32)
        np.add(evidence.for_length, so_far, out=options[:_STEPS].reshape(so_far.shape))
        options[_START] = evidence.for_starting
        options[_JUMP] = self._jump_gains[:-1] + self._for_jumping
        return options

    def _offer_jumps(self, sung: int, tempos: Indices, gains: Gains) -> None:
        gains = gains + self._for_distance
        best_so_far = np.maximum.accumulate(gains)
        notes = np.maximum.accumulate(np.where(gains >= best_so_far, self._notes, 0))
        cells = (sung * self._moves.shape[1] + tempos[notes]) * len(notes) + notes  # as places in `_moves`
        better = best_so_far > self._jump_gains[1:]
        np.copyto(self._jump_gains[1:], best_so_far, where=better)
        np.copyto(self._jump_cells[1:], cells, where=better)

    def best_path(self) -> Alignment:
        cells = [self._best_end]
        while before := self._cell_before(*cells[-1]):
            cells.append(before)
        recall, _, target = np.array(cells[::-1], dtype=np.intp).T
        over_chance = self._best_gain + self._stop[target[-1]] - self._extra.sum() - _FIRST_PAIR
        perfect = _PERFECT_STEP * max(len(self._recall) - 1, 1)
        return Alignment(target, recall, min(1.0, float(over_chance / perfect)))

    def _cell_before(self, sung: int, tempo: int, note: int) -> Cell | None:
        tempo_change, move = divmod(int(self._moves[sung, tempo, note]), _MOVES)
        if move == _START:
            return None
        if move == _JUMP:
            sung, tempo, note = map(int, np.unravel_index(self._jumped_from[sung, note], self._moves.shape))
            return sung, tempo, note
        extra, missed = divmod(move, TARGET_REACH)
        return sung - 1 - extra, tempo + tempo_change, note - 1 - missed


def _with_tempo_changes(gains: Gains, moves: Indices) -> tuple[Gains, Indices]:
    """A path may go on at the next tempo. Its move then has `_MOVES` added or taken away, for where it came from."""
    new_gains, new_moves = gains.copy(), moves.copy()
    faster, slower = slice(None, -1), slice(1, None)
    for to, source, mark in ((slower, faster, -_MOVES), (faster, slower, _MOVES)):
        offered = gains[source] - weights.TEMPO_CHANGE
        better = offered > new_gains[to]
        np.copyto(new_gains[to], offered, where=better)
        np.add(moves[source], mark, out=new_moves[to], where=better)
    return new_gains, new_moves


def _spans(values: Floats, reach: int) -> Floats:
    """Each value less the one before it, less the one before that, and so on. Shape (reach, n)."""
    earlier = np.maximum(np.arange(len(values)) - np.arange(1, reach + 1)[:, None], 0)
    return np.asarray(values - values[earlier]).round(DECIMALS)


def _log_length(seconds: Floats) -> Gains:
    return np.asarray(np.log(seconds + GAP_BLUR), np.float32)


def _bell(widths: Gains) -> Gains:
    return np.asarray(1 / (1 + widths * widths))


def _in_tune(semitones: Gains) -> Gains:
    return _bell(semitones / weights.PITCH_WIDTH) ** 2
