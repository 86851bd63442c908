"""Figures of estimates with their intervals: people, melodies, conditions and learning curves."""

import math
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sungrecall.analysis.model.comparisons import POOLED, Comparison
from sungrecall.analysis.page.drawing import (
    RIGHT,
    SOFT,
    WIDTH,
    add_axes,
    as_svg,
    look_of,
    new_figure,
    shortened,
    text_width,
)

MOST_NAMED = 60
"""Rows that fit on a printed page. Beyond it the estimates stand side by side, without names."""
ROW_HEIGHT, TOP, FOOT = 13, 10, 42
LONGEST_NAME = 120
PLOT_HEIGHT, PLOT_LEFT = 200, 56
LEGEND_ROW = 17
SIDESTEP = 0.3
"""The share of an attempt's room over which its conditions are spread, so that no interval hides another."""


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


@as_svg
def in_rows(points: list[Point], quantity: str, of: str, reference: float | None = None) -> Figure:
    height, names = ROW_HEIGHT * (len(points) + 1), [shortened(point.name, LONGEST_NAME) for point in points]
    figure = new_figure(f"{quantity} of each {of}, with 95% intervals", TOP + height + FOOT)
    left = max(map(text_width, names)) + 10
    axes = add_axes(figure, left, FOOT, height)
    for series in {point.series for point in points}:
        rows, own = zip(*((row, point) for row, point in enumerate(points) if point.series == series), strict=True)
        look = look_of(series)
        axes.hlines(rows, [point.low for point in own], [point.high for point in own], look["color"], linewidth=1.5)
        axes.plot(
            [point.value for point in own], rows, linestyle="", zorder=3, color=look["color"], marker=look["marker"]
        )
    if plain := {row: point.plain for row, point in enumerate(points) if point.plain is not None}:
        axes.plot(list(plain.values()), list(plain), "o", color=SOFT, markerfacecolor="none")
    if reference is not None:
        axes.axvline(reference, color=SOFT, linestyle="--", linewidth=0.8)
    axes.set(ylim=(len(points), -1), yticks=[], xlabel=shortened(quantity, WIDTH - left))
    for row, name in enumerate(names):
        axes.text(-0.02, row, name, transform=axes.get_yaxis_transform(), ha="right", va="center_baseline")
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


@as_svg
def curves(comparison: Comparison, quantity: str) -> Figure:
    """A curve for each condition, if they have their own."""
    means = {name: each for name, each in comparison.means.items() if name != POOLED} or comparison.means
    title = f"{quantity} by {comparison.factor}, with 95% intervals"
    figure, axes = _upright_plot(title, dict(enumerate(means)), quantity, comparison.factor.capitalize())
    places = range(len(comparison.levels))
    for series, curve in enumerate(means.values()):
        look, aside = look_of(series), SIDESTEP * ((series + 0.5) / len(means) - 0.5)
        across = [place + aside for place in places]
        axes.vlines(across, [mean.low for mean in curve], [mean.high for mean in curve], look["color"], linewidth=1.5)
        axes.plot(across, [mean.estimate for mean in curve], color=look["color"], marker=look["marker"])
    room = (WIDTH - RIGHT - PLOT_LEFT) / len(places)
    axes.set_xticks(places, [shortened(level, room) for level in comparison.levels])
    axes.set_xlim(-0.5, len(places) - 0.5)
    return figure


@as_svg
def _side_by_side(points: list[Point], quantity: str, of: str, reference: float | None) -> Figure:
    groups = dict(sorted({point.series: point.group for point in points}.items()))
    figure, axes = _upright_plot(f"{quantity} of each {of}, with 95% intervals", groups, quantity, "Rank")
    thickness = min(2, (WIDTH - RIGHT - PLOT_LEFT) / len(points))
    for series in groups:
        ranks, own = zip(*((rank, each) for rank, each in enumerate(points, 1) if each.series == series), strict=True)
        colour = look_of(series)["color"]
        bars = [(rank, end) for rank, each in zip(ranks, own, strict=True) for end in (each.low, each.high, math.nan)]
        axes.plot(*zip(*bars, strict=True), color=colour, linewidth=thickness, alpha=0.45)
        axes.plot(ranks, [point.value for point in own], ".", color=colour, markersize=3.5, zorder=3)
    if reference is not None:
        axes.axhline(reference, color=SOFT, linestyle="--", linewidth=0.8)
    axes.set_xlim(0, 1.03 * len(points))
    return figure


def _upright_plot(title: str, series: dict[int, str], quantity: str, along: str) -> tuple[Figure, Axes]:
    """A single series needs no legend."""
    named = series if len(series) > 1 else {}
    figure = new_figure(title, TOP + LEGEND_ROW * len(named) + PLOT_HEIGHT + FOOT)
    axes = add_axes(figure, PLOT_LEFT, FOOT, PLOT_HEIGHT)
    axes.set(xlabel=along, ylabel=shortened(quantity, PLOT_HEIGHT))
    axes.grid(axis="y")
    if named:
        marks = [
            Line2D([], [], linestyle="", color=look["color"], marker=look["marker"]) for look in map(look_of, named)
        ]
        labels = [shortened(name, WIDTH - 2 * PLOT_LEFT) for name in named.values()]
        axes.legend(marks, labels, loc="lower left", bbox_to_anchor=(0, 1), frameon=False, borderpad=0, handlelength=1)
    return figure, axes
