"""Each melody's contour, with every note shaded by how often it went wrong."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from scoring.notes import PITCH
from sungrecall.analysis.notes import SungMelody
from sungrecall.analysis.page.drawing import PAPER, SOFT, WIDTH, as_svg, blank_sheet, shortened

FEWEST_TAKES = 3
"""A note that fewer takes reached is not shaded."""
SHADES = {0.1: "#dfe3ea", 0.25: "#f6c9a0", 0.5: "#e8834a", 0.75: "#b93a20", 1.0: "#5c100c"}
"""Up to each share of wrong takes. They darken steadily, so they survive print without colour."""
MOST_NOTES, MOST_NUMBERS = 120, 12
PANELS, PANEL_HEIGHT, ABOVE, BELOW, MARGIN = 6, 92, 26, 22, 8
LEGEND_HEIGHT, LEGEND_STEP = 38, 54
NOTE_HEIGHT, WIDEST_NOTE, ROOM_FOR_TAKES = 6, 22, 80
OCTAVE_AT_LEAST = 12


def notes_shown(melody: SungMelody) -> int:
    """Up to the last note that enough takes reached."""
    reached = [index + 1 for index, counts in enumerate(melody.outcomes) if counts.total() >= FEWEST_TAKES]
    return min(max(reached, default=0), MOST_NOTES)


def wrong_note_figures(melodies: dict[str, SungMelody]) -> Iterator[str]:
    """As many as it takes for each to fit on a page."""
    named = list(melodies.items())
    return (_panels(dict(named[start : start + PANELS])) for start in range(0, len(named), PANELS))


@as_svg
def _panels(melodies: dict[str, SungMelody]) -> Figure:
    height = LEGEND_HEIGHT + PANEL_HEIGHT * len(melodies)
    figure, sheet = blank_sheet("How often each note of each melody was not sung right", height)
    _legend(sheet)
    for place, (name, melody) in enumerate(melodies.items()):
        _panel(sheet, name, melody, LEGEND_HEIGHT + PANEL_HEIGHT * place)
    return figure


def _legend(sheet: Axes) -> None:
    labels = [*(f"{100 * low:.0f}–{high:.0%}" for low, high in pairwise([0, *SHADES])), "too few"]
    lefts = MARGIN + LEGEND_STEP * np.arange(len(labels))
    _boxes(sheet, lefts, np.full(len(labels), 10), LEGEND_STEP - MARGIN, [*SHADES.values(), PAPER])
    for left, label in zip(lefts.tolist(), labels, strict=True):
        sheet.text(left, 26, label, size="small")


def _panel(sheet: Axes, name: str, melody: SungMelody, top: float) -> None:
    count, takes = notes_shown(melody), max(counts.total() for counts in melody.outcomes)
    sheet.text(MARGIN, top + 14, shortened(name, WIDTH - 2 * MARGIN - ROOM_FOR_TAKES), weight="bold")
    sheet.text(WIDTH - MARGIN, top + 14, f"{takes:,} takes", ha="right", color=SOFT)

    pitches, bottom = melody.notes[:count, PITCH], top + PANEL_HEIGHT - BELOW
    middle, reach = (pitches.max() + pitches.min()) / 2, max(np.ptp(pitches), OCTAVE_AT_LEAST) / 2
    heights = np.interp(pitches, (middle - reach, middle + reach), (bottom, top + ABOVE))
    step = min(WIDEST_NOTE, (WIDTH - 2 * MARGIN) / count)
    _boxes(sheet, MARGIN + step * np.arange(count), heights, 0.92 * step, [_shade(melody, i) for i in range(count)])
    every = 5 if count <= 5 * MOST_NUMBERS else 10
    for index, number in enumerate(range(melody.first_note, melody.first_note + count)):
        if number % every == 0 or number == 1:
            sheet.text(MARGIN + step * (index + 0.5), bottom + 15, str(number), ha="center", color=SOFT, size="small")


def _shade(melody: SungMelody, index: int) -> str:
    if melody.outcomes[index].total() < FEWEST_TAKES:
        return PAPER
    return list(SHADES.values())[bisect_left(list(SHADES), round(melody.share_wrong(index) or 0, 9))]


def _boxes(sheet: Axes, lefts: ArrayLike, middles: ArrayLike, width: float, shades: list[str]) -> None:
    corners = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)]) * (width, NOTE_HEIGHT)
    boxes = np.column_stack([lefts, middles])[:, None] + corners
    sheet.add_collection(PolyCollection(list(boxes), facecolors=shades, edgecolors=SOFT, linewidths=0.4), autolim=False)
