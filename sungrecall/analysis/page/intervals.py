"""Figures of estimates with their intervals: people, melodies, conditions and learning curves."""

import math
from dataclasses import dataclass

from sungrecall.analysis.model.comparisons import POOLED, Comparison
from sungrecall.analysis.page.drawing import COLOURS, SOFT, WIDTH, Axis, Drawing, text_width

MOST_NAMED = 60
"""Rows that fit on a printed page. Beyond it the estimates stand side by side, without names."""
ROW_HEIGHT, TOP, FOOT, RIGHT = 15, 10, 44, 16
LONGEST_NAME = 200
PLOT_HEIGHT, PLOT_LEFT = 300, 60
LEGEND_COLUMNS, LEGEND_ROW = 3, 18
SIDESTEP = 7
"""Pixels between the conditions at one attempt, so that their intervals don't hide each other."""


@dataclass(frozen=True)
class Point:
    name: str
    value: float
    low: float
    high: float
    plain: float | None = None
    """What a plain mean would have said."""
    series: int = 0
    group: str = ""
    """The name of its series."""


def ranked(points: list[Point], quantity: str, of: str, reference: float | None) -> str:
    """Highest first. `reference` is where a dashed line is drawn."""
    points = sorted(points, key=lambda point: -point.value)
    draw = in_rows if len(points) <= MOST_NAMED else _side_by_side
    return draw(points, quantity, of, reference)


def in_rows(points: list[Point], quantity: str, of: str, reference: float | None = None) -> str:
    bottom = TOP + ROW_HEIGHT * (len(points) + 1)
    drawing = Drawing(f"{quantity} of each {of}, with 95% intervals", bottom + FOOT)
    name_room = min(LONGEST_NAME, max(text_width(point.name) for point in points))
    x = Axis.around(_extremes(points), name_room + 14, WIDTH - RIGHT)
    for pixel, label in x.ticks():
        drawing.line((pixel, TOP), (pixel, bottom))
        drawing.text(pixel, bottom + 12, label, "middle")
    drawing.line((x.start, bottom), (x.end, bottom), colour=SOFT)
    drawing.text((x.start + x.end) / 2, bottom + 32, quantity, "middle")
    if reference is not None and x.low < reference < x.high:
        drawing.line((x(reference), TOP), (x(reference), bottom), colour=SOFT, dashed=True)
    for row, point in enumerate(points, 1):
        y = TOP + ROW_HEIGHT * row
        drawing.text(name_room + 6, y, point.name, "end", room=name_room)
        drawing.line((x(point.low), y), (x(point.high), y), colour=COLOURS[point.series % len(COLOURS)], width=1.5)
        if point.plain is not None:
            drawing.mark(x(point.plain), y, hollow=True, tip=f"Plain mean: {point.plain:.3g}")
        drawing.mark(x(point.value), y, series=point.series, tip=_tip(point))
    return drawing.svg()


def curves(comparison: Comparison, quantity: str) -> str:
    """A curve for each condition, if they have their own."""
    means = {name: each for name, each in comparison.means.items() if name != POOLED} or comparison.means
    drawing, top = _with_legend(f"{quantity} by {comparison.factor}, with 95% intervals", list(means))
    ends = [end for curve in means.values() for mean in curve for end in (mean.low, mean.high)]
    y = _upright_axis(drawing, ends, top, quantity, comparison.factor.capitalize())
    x = Axis(-0.5, len(comparison.levels) - 0.5, PLOT_LEFT, WIDTH - RIGHT)
    for place, level in enumerate(comparison.levels):
        drawing.text(x(place), y.start + 12, level, "middle", room=x(1) - x(0))
    for series, (name, curve) in enumerate(means.items()):
        colour, aside = COLOURS[series % len(COLOURS)], SIDESTEP * (series - (len(means) - 1) / 2)
        drawing.line(*((x(place) + aside, y(mean.estimate)) for place, mean in enumerate(curve)), colour=colour)
        for place, mean in enumerate(curve):
            at, point = (
                x(place) + aside,
                Point(f"{name} {comparison.levels[place]}", mean.estimate, mean.low, mean.high),
            )
            drawing.line((at, y(mean.low)), (at, y(mean.high)), colour=colour, width=1.5)
            drawing.mark(at, y(mean.estimate), series=series, tip=_tip(point))
    return drawing.svg()


def _side_by_side(points: list[Point], quantity: str, of: str, reference: float | None) -> str:
    groups = dict(sorted({point.series: point.group for point in points}.items()))
    drawing, top = _with_legend(f"{quantity} of each {of}, with 95% intervals", list(groups.values()))
    y = _upright_axis(drawing, [end for point in points for end in (point.low, point.high)], top, quantity, "Rank")
    x = Axis(0, len(points) + 1, PLOT_LEFT, WIDTH - RIGHT)
    for pixel, label in x.ticks()[1:]:
        drawing.text(pixel, y.start + 12, label, "middle")
    placed = [(x(rank), point, COLOURS[point.series % len(COLOURS)]) for rank, point in enumerate(points, 1)]
    for at, point, colour in placed:
        bar = f"M{at:.2f},{y(point.low):.1f}V{y(point.high):.1f}"
        drawing.path(bar, stroke=colour, stroke_width=min(2, x(1) - x(0)), stroke_opacity=0.45)
    for at, point, colour in placed:
        drawing.path(f"M{at:.2f},{y(point.value):.1f}h0", stroke=colour, stroke_width=3, stroke_linecap="round")
    if reference is not None and y.low < reference < y.high:
        drawing.line((x.start, y(reference)), (x.end, y(reference)), colour=SOFT, dashed=True)
    return drawing.svg()


def _with_legend(title: str, series: list[str]) -> tuple[Drawing, float]:
    """And the top of its plot. A single series needs no legend."""
    named = series if len(series) > 1 else []
    top = TOP + LEGEND_ROW * math.ceil(len(named) / LEGEND_COLUMNS)
    drawing, room = Drawing(title, top + PLOT_HEIGHT + FOOT), (WIDTH - RIGHT - PLOT_LEFT) / LEGEND_COLUMNS
    for place, name in enumerate(named):
        left, line = PLOT_LEFT + room * (place % LEGEND_COLUMNS), TOP + LEGEND_ROW * (place // LEGEND_COLUMNS)
        drawing.mark(left + 6, line, series=place)
        drawing.text(left + 16, line, name, room=room - 24)
    return drawing, top


def _upright_axis(drawing: Drawing, values: list[float], top: float, quantity: str, along: str) -> Axis:
    y = Axis.around(values, top + PLOT_HEIGHT, top)
    for pixel, label in y.ticks():
        drawing.line((PLOT_LEFT, pixel), (WIDTH - RIGHT, pixel))
        drawing.text(PLOT_LEFT - 6, pixel, label, "end")
    drawing.line((PLOT_LEFT, y.start), (WIDTH - RIGHT, y.start), colour=SOFT)
    drawing.upright_text(12, top + PLOT_HEIGHT / 2, quantity)
    drawing.text((PLOT_LEFT + WIDTH - RIGHT) / 2, y.start + 32, along, "middle")
    return y


def _extremes(points: list[Point]) -> list[float]:
    return [end for point in points for end in (point.low, point.high, point.plain) if end is not None]


def _tip(point: Point) -> str:
    return f"{point.name}: {point.value:.3g} ({point.low:.3g} to {point.high:.3g})"
