"""The roll wrapped like text. A note is never cut, and a line opens on its first note, not on a silence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from realtime.hearing.transcription import LeftOut
from sungrecall.report.roll.items import Item

MARGIN = 0.15
"""Seconds on either side of a line's notes."""
SHORTEST_LINE = 1.0
NOTE_WIDTH, SHORT_NOTES = 17, 25
"""Notes as short as this percentile get so many pixels."""
PIXELS_A_SECOND = (55, 250)
FOR_A_LONG_NOTE = 30
"""The fewest pixels a second that all lines get, so that a long note is drawn on the same scale as the others."""
EVENING_STEPS = 12
"""How many narrower lines are tried, so that the last is not left with one note."""


@dataclass
class RollLine:
    start: float
    end: float
    items: list[Item] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def wrap(
    items: Sequence[Item], left_out: Sequence[LeftOut], width: float, window: float
) -> tuple[list[RollLine], float]:
    """The lines, and the seconds that fill one. `window` is how far the band of a target note reaches from its onset.

    A line is longer than that only if one thing on it is.
    """
    spans = [_span(item, window) for item in items]
    spans += [RollLine(stretch.start - MARGIN, stretch.end + MARGIN, left_out=[stretch]) for stretch in left_out]
    spans.sort(key=lambda span: span.start)
    longest = max((span.end - span.start for span in spans if span.items), default=0)
    seconds = max(width / _pixels_a_second(items), min(longest, width / FOR_A_LONG_NOTE))
    lines = _fill(spans, seconds)
    for tighter in np.linspace(seconds, seconds / 2, EVENING_STEPS).tolist():
        if len(evener := _fill(spans, tighter)) > len(lines):
            break
        lines = evener
    lengths = [line.end - line.start for line in lines]
    return lines, max([SHORTEST_LINE, *(length for length in lengths if length <= seconds)])


def _span(item: Item, window: float) -> RollLine:
    times = [time for note in item.notes for time in note[:2]]
    times += [item.wanted[0] - window, item.wanted[0] + window] if item.wanted else []
    return RollLine(min(times) - MARGIN, max(times) + MARGIN, [item])


def _pixels_a_second(items: Sequence[Item]) -> float:
    gaps = np.diff(sorted(item.notes[-1][0] for item in items))
    short = float(np.percentile(gaps, SHORT_NOTES)) if len(gaps) else 1
    return NOTE_WIDTH / float(np.clip(short, NOTE_WIDTH / max(PIXELS_A_SECOND), NOTE_WIDTH / min(PIXELS_A_SECOND)))


def _fits(span: RollLine, line: RollLine, seconds: float) -> bool:
    """Notes that are further from their targets than a line is long share their lines with each other."""
    both_too_long = min(span.end - span.start, line.end - line.start) > seconds
    return span.start < line.start + seconds if both_too_long else span.end <= max(line.end, line.start + seconds)


def _fill(spans: list[RollLine], seconds: float) -> list[RollLine]:
    lines: list[RollLine] = []
    for span in spans:
        if not lines or not _fits(span, lines[-1], seconds):
            lines.append(RollLine(span.start, span.end))
        lines[-1].end = max(lines[-1].end, span.end)
        lines[-1].items += span.items
        lines[-1].left_out += span.left_out
    return lines
