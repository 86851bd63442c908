"""The singer's start, tempo and key, fitted robustly to the aligned notes."""

from dataclasses import dataclass

import numpy as np

from scoring.notes import Floats, Notes
from scoring.robust import median, median_slope, running_median, slope

SLOWEST, FASTEST = 2.5, 0.4
PAUSE = 0.4
"""Seconds of delay beyond which the singer is taken to have stopped and gone on."""
LEAST_BREAK = 0.11
"""The same for a singer whose timing is otherwise exact."""


@dataclass(frozen=True)
class Fit:
    """Sung time = `start_offset` + `tempo_ratio` × target time, and sung pitch = target pitch + `key`."""

    start_offset: float
    tempo_ratio: float
    key: float

    @property
    def octave_shift(self) -> int:
        return int(np.ceil(self.key / 12 - 0.5))

    @property
    def transposition(self) -> int:
        return round(self.key)

    def place(self, target: Notes) -> Notes:
        """The target on the singer's clock and in the singer's octave."""
        times = self.start_offset + self.tempo_ratio * target[:, :2]
        return np.column_stack([times, target[:, 2] + 12 * self.octave_shift])


def fit_pairs(target: Notes, recall: Notes) -> Fit:
    """Row k of `recall` was sung for row k of `target`. There must be at least one."""
    start, ratio = _line(target[:, 0], _without_breaks(target[:, 0], recall[:, 0]))
    return Fit(round(start, 9) + 0.0, round(ratio, 12), round(steady_key(recall[:, 2] - target[:, 2]), 9) + 0.0)


def steady_key(shifts: Floats) -> float:
    """The shift that most notes agree on. A close call goes to the written key, then to the earlier notes."""
    support = np.exp(-0.5 * ((shifts[:, None] - shifts) / 0.4) ** 2).sum(axis=1)
    support += 0.6 * (np.abs((shifts + 6) % 12 - 6) < 0.5)
    key = shifts[np.round(support, 6).argmax()]
    return median(shifts[np.abs(shifts - key) < 0.751])


def _without_breaks(target: Floats, recall: Floats) -> Floats:
    """The sung onsets with every pause or skip closed up, around the longest stretch that has none.

    One line through both sides of a pause would report a tempo that was never sung, and fit neither side.
    """
    if len(target) < 4:
        return recall
    slips, before, after = _slips(target, recall)
    lasting = np.minimum(before * np.sign(slips), after * np.sign(slips)) >= -np.abs(slips) / 2
    broken = lasting & (np.abs(slips) > min(PAUSE, LEAST_BREAK + 6 * median(np.abs(slips))))
    if broken.sum() > 1 + len(target) // 16:  # that is another rhythm, and closing it up would fit chance
        return recall
    stretches = np.concatenate([[0], np.cumsum(broken)])
    lost = np.concatenate([[0], np.cumsum(slips * broken)])
    return np.asarray(recall - lost + lost[np.bincount(stretches)[stretches].argmax()])


def _slips(target: Floats, recall: Floats) -> tuple[Floats, Floats, Floats]:
    """The seconds by which each step is too long for the tempo around it, and the same for the steps on either side."""
    wanted, sung = np.diff(target), np.diff(recall)
    slips = (sung - wanted * running_median(sung / np.maximum(wanted, 1e-3), 7)).round(9)
    padded = np.concatenate([[0], slips, [0]])
    return slips, padded[:-2], padded[2:]


def _line(x: Floats, y: Floats) -> tuple[float, float]:
    """A robust line, then least squares on the points near it."""
    rough = median_slope(x, y)
    if rough is None:
        return median(y - x), 1.0
    ratio = min(max(rough, FASTEST), SLOWEST)
    misfit = np.abs(y - ratio * x - median(y - ratio * x))
    near = misfit <= 4.5 * median(misfit) + 1e-9
    x, y = x[near], y[near]
    if x[-1] - x[0] > 1e-6:
        ratio = min(max(slope(x, y), FASTEST), SLOWEST)
    return float((y - ratio * x).mean()), ratio


def off_beat(target: Floats, recall: Floats, tolerance: float) -> Floats:
    """Seconds by which each paired onset is late, against the beat that the notes around it keep.

    The beat follows a drifting tempo. A pause or a rushed bar is charged once, to the note that follows it.
    """
    if len(target) < 3:
        return np.zeros(len(target))
    slips, before, after = _slips(target, recall)
    made_up = np.minimum(before, after) < -slips / 2
    pauses = np.concatenate([[0], np.where((slips > PAUSE) & ~made_up, slips, 0)])
    behind = np.cumsum(np.append(0, slips) - pauses)
    beat = running_median(behind, 5)
    moved = np.concatenate([[0], beat[1:] - beat[:-1]])
    return np.asarray(pauses + behind - beat + np.where(np.abs(moved) > tolerance, moved, 0))
