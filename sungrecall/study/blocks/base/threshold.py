"""A staircase that homes in on the smallest difference that someone hears (Levitt, 1971)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal

SMALLEST, LARGEST = 1.0, 1200.0
"""In cents."""
COARSE_REVERSALS = 2
"""Until so many the steps are large, and these are left out of the threshold."""
HELD_BACK = 2
"""A track that a bound has held back so many times gives only a bound, as it mostly does for someone who guesses."""


@dataclass(frozen=True)
class Track:
    levels: list[float]
    """Of each trial so far, and of the next."""
    reversals: dict[int, float]
    """The levels at which it turned, by the index of the trial."""
    held_at_smallest: int
    held_at_largest: int


@dataclass(frozen=True)
class Threshold:
    cents: float
    kind: Literal["estimate", "at_least", "at_most"]


def follow(start: float, factor: float, down: int, outcomes: Sequence[bool]) -> Track:
    """Down after `down` right answers in a row, and up after a wrong one: by `factor`, and later by its root.

    >>> [round(level) for level in follow(200, 2, 2, [True, True, False, True, True]).levels]
    [200, 200, 100, 200, 200, 141]
    """
    levels, reversals, held = [start], dict[int, float](), {-1: 0, 1: 0}
    run = last_move = 0
    for index, right in enumerate(outcomes):
        run = run + 1 if right else 0
        move = 1 if not right else -1 if run == down else 0
        if move:
            if move == -last_move:
                reversals[index] = levels[-1]
            run, last_move = 0, move
            held[move] += levels[-1] == (LARGEST if move > 0 else SMALLEST)
        step = factor if len(reversals) < COARSE_REVERSALS else math.sqrt(factor)
        levels.append(min(max(levels[-1] * step**move, SMALLEST), LARGEST))
    return Track(levels, reversals, held[-1], held[1])


def threshold(track: Track) -> Threshold | None:
    """The geometric mean of the last fine reversals: an even number, so that peaks and troughs count alike."""
    fine = list(track.reversals.values())[COARSE_REVERSALS:]
    counted = fine[len(fine) % 2 :]
    if track.held_at_largest >= HELD_BACK:
        return Threshold(geometric_mean(counted or [LARGEST]), "at_least")
    if track.held_at_smallest >= HELD_BACK:
        return Threshold(geometric_mean(counted or [SMALLEST]), "at_most")
    return Threshold(geometric_mean(counted), "estimate") if counted else None
