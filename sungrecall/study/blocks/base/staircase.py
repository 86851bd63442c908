"""Adaptive order: one length up after a success, one down after a failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal


@dataclass(frozen=True)
class MemorySpan:
    """The melody length that is recalled half of the time."""

    notes: float
    kind: Literal["estimate", "at_least", "at_most"]


def lengths_given(ladder: Sequence[int], start: int | None, outcomes: Sequence[bool | None]) -> list[int]:
    """The length of each trial so far, and of the next. A skipped trial, None, moves nothing."""
    rungs = [ladder.index(start) if start else 0]
    for success in outcomes:
        move = 0 if success is None else 1 if success else -1
        rungs.append(min(max(rungs[-1] + move, 0), len(ladder) - 1))
    return [ladder[rung] for rung in rungs]


def estimate_span(ladder: Sequence[int], start: int | None, outcomes: Sequence[bool | None]) -> MemorySpan | None:
    """The mean of the lengths from the first turn on, counting the one that would have come next.

    It is only a bound if the track never turned, or if it was mostly held back by an end of the ladder.
    """
    sung = [success for success in outcomes if success is not None]
    if not sung:
        return None
    lengths = lengths_given(ladder, start, sung)
    if all(sung):
        return MemorySpan(lengths[-2], "at_least")
    if not any(sung):
        return MemorySpan(lengths[-2], "at_most")
    turn = sung.index(not sung[0])
    track = list(zip(lengths[turn:], sung[turn:], strict=False))
    mean = round(fmean(lengths[turn:]), 2)
    if 2 * track.count((ladder[-1], True)) >= len(track):
        return MemorySpan(mean, "at_least")
    if 2 * track.count((ladder[0], False)) >= len(track):
        return MemorySpan(mean, "at_most")
    return MemorySpan(mean, "estimate")
