"""One person's scores on each melody, take by take."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from sungrecall.analysis.page.drawing import COLOURS, GRID, SOFT, WIDTH, Axis, Drawing

ACROSS, PANEL_ROWS, PANEL_HEIGHT = 2, 6, 140
LEFT, RIGHT = 38, 14
WIDEST_STEP = 60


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
    for start in range(0, len(named), ACROSS * PANEL_ROWS):
        panels = named[start : start + ACROSS * PANEL_ROWS]
        drawing = Drawing(f"{quantity} of each take, by melody", PANEL_HEIGHT * -(-len(panels) // ACROSS))
        for place, (name, own) in enumerate(panels):
            left, top = WIDTH / ACROSS * (place % ACROSS), PANEL_HEIGHT * (place // ACROSS)
            y = Axis(min(scores), max(scores), top + PANEL_HEIGHT - 32, top + 28)
            _panel(drawing, name, own, left + LEFT, left + WIDTH / ACROSS - RIGHT, y)
        yield drawing.svg()


def _panel(drawing: Drawing, name: str, takes: list[ScoredTake], left: float, right: float, y: Axis) -> None:
    first, last = takes[0], takes[-1]
    change = f"{first.score:.2f} → {last.score:.2f}" if len(takes) > 1 else f"{last.score:.2f}"
    drawing.text(left, y.end - 16, name, room=right - left - 100, font_weight="bold")
    drawing.text(right, y.end - 16, change, "end")
    for pixel, label in y.ticks(2):
        drawing.line((left, pixel), (right, pixel))
        drawing.text(left - 5, pixel, label, "end", fill=SOFT, font_size=10)
    x = Axis(-0.5, len(takes) - 0.5, left, min(right, left + WIDEST_STEP * len(takes)))
    days = [_day(take) for take in takes]
    for place in range(1, len(takes)):
        if days[place] != days[place - 1]:
            drawing.line((x(place - 0.5), y.start), (x(place - 0.5), y.end), colour=GRID, dashed=True)
    drawing.line(*((x(place), y(take.score)) for place, take in enumerate(takes)), colour=COLOURS[0])
    for place, take in enumerate(takes):
        when = f", {take.started:%Y-%m-%d %H:%M}" if take.started else ""
        drawing.mark(x(place), y(take.score), tip=f"Take {place + 1}{when}: {take.score:.2f}")
    period = " to ".join(dict.fromkeys(filter(None, (days[0], days[-1]))))
    count = f"{len(takes)} take{'s' * (len(takes) > 1)}"
    drawing.text(left, y.start + 14, ", ".join(filter(None, (count, period))), fill=SOFT, font_size=11)


def _day(take: ScoredTake) -> str:
    return take.started.date().isoformat() if take.started else ""
