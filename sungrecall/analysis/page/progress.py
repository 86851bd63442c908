"""One person's scores on each melody, take by take."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sungrecall.analysis.page.drawing import COLOURS, GRID, RIGHT, SOFT, WIDTH, as_svg, blank_sheet, shortened

PANELS, PANEL_HEIGHT, ABOVE, BELOW = 6, 108, 26, 28
LEFT, WIDEST_STEP, ROOM_FOR_CHANGE = 34, 50, 80


@dataclass(frozen=True)
class ScoredTake:
    melody: str
    score: float
    started: datetime | None


def progress_figures(takes: Iterable[ScoredTake], quantity: str) -> Iterator[str]:
    """The takes are in order of time. There are as many figures as it takes for each to fit on a page."""
    melodies: dict[str, list[ScoredTake]] = defaultdict(list)
    for take in takes:
        melodies[take.melody].append(take)
    scores = [0.0, 1.0, *(take.score for own in melodies.values() for take in own)]
    named = sorted(melodies.items(), key=lambda pair: -len(pair[1]))
    for start in range(0, len(named), PANELS):
        yield _panels(dict(named[start : start + PANELS]), quantity, (min(scores), max(scores)))


@as_svg
def _panels(melodies: dict[str, list[ScoredTake]], quantity: str, scale: tuple[float, float]) -> Figure:
    figure, sheet = blank_sheet(f"{quantity} of each take, by melody", PANEL_HEIGHT * len(melodies))
    for place, (name, takes) in enumerate(melodies.items()):
        _panel(sheet, name, takes, scale, top=PANEL_HEIGHT * place + ABOVE, bottom=PANEL_HEIGHT * (place + 1) - BELOW)
    return figure


def _panel(
    sheet: Axes, name: str, takes: list[ScoredTake], scale: tuple[float, float], top: float, bottom: float
) -> None:
    right, days, scores = WIDTH - RIGHT, [_day(take) for take in takes], [take.score for take in takes]
    change = f"{scores[0]:.2f} → {scores[-1]:.2f}" if len(takes) > 1 else f"{scores[0]:.2f}"
    sheet.text(LEFT, top - 10, shortened(name, right - LEFT - ROOM_FOR_CHANGE), weight="bold")
    sheet.text(right, top - 10, change, ha="right")
    sheet.plot([LEFT, right, np.nan, LEFT, right], [top, top, np.nan, bottom, bottom], color=GRID)
    for score, height in zip(scale, (bottom, top), strict=True):
        sheet.text(LEFT - 5, height, f"{score:.3g}", ha="right", va="center", color=SOFT, size="small")

    step = min(WIDEST_STEP, (right - LEFT) / len(takes))
    if new_days := [LEFT + step * place for place in range(1, len(takes)) if days[place] != days[place - 1]]:
        sheet.vlines(new_days, top, bottom, SOFT, "--", linewidth=0.5)
    across = LEFT + step * (np.arange(len(takes)) + 0.5)
    sheet.plot(across, np.interp(scores, scale, (bottom, top)), "o-", color=COLOURS[0])
    period = " to ".join(dict.fromkeys(filter(None, (days[0], days[-1]))))
    count = f"{len(takes)} take{'s' * (len(takes) > 1)}"
    sheet.text(LEFT, bottom + 15, ", ".join(filter(None, (count, period))), color=SOFT, size="small")


def _day(take: ScoredTake) -> str:
    """By the clock of the computer that draws it."""
    return take.started.astimezone().date().isoformat() if take.started else ""
