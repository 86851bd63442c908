"""SVG figures that stand alone: no style sheet, script or font beyond the reader's own."""

import math
import unicodedata
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from sungrecall.formats.quoting import printable

WIDTH = 680
"""Pixels, which print at about the width of a journal's page."""
INK, SOFT, GRID, PAPER = "#18202c", "#566173", "#e3e6ec", "#ffffff"
COLOURS = ("#0b63a8", "#d55e00", "#00875f", "#b4569a", "#946f00", "#3d3d3d")
"""Told apart with any common colour blindness."""
FONT_SIZE = 12
NARROW, BROAD = set("fijlrtI.,:;'()-/ "), set("mwMW@%…")
SHAPES = (
    "m-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0",
    "m-3.6,-3.6h7.2v7.2h-7.2z",
    "m0,-5l4.6,8.5h-9.2z",
    "m0,-5l5,5l-5,5l-5,-5z",
)
"""Circle, square, triangle and diamond, for print without colour."""
ROUND_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Axis:
    """Maps values to pixels."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], start: float, end: float) -> "Axis":
        margin = 0.04 * (max(values) - min(values)) or 0.1
        return cls(min(values) - margin, max(values) + margin, start, end)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most: int = 8) -> list[tuple[float, str]]:
        """Round values, each as its pixel and its label.

        >>> [label for _, label in Axis(-0.12, 0.31, 0, 100).ticks(5)]
        ['−0.1', '0.0', '0.1', '0.2', '0.3']
        """
        least_step = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(power * factor for factor in ROUND_STEPS if power * factor >= least_step)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        values = (step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return [(self(value), f"{value:.{decimals}f}".replace("-", "−")) for value in values]


class Drawing:
    def __init__(self, title: str, height: float) -> None:
        self._root = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", viewBox=f"0 0 {WIDTH} {height:g}")
        self._root.attrib |= {"width": str(WIDTH), "height": f"{height:g}", "font-size": str(FONT_SIZE)}
        self._root.attrib |= {"font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif"}
        self._root.set("aria-label", printable(title))
        SubElement(self._root, "desc").text = "Drawn by sungrecall"
        self.box(0, 0, WIDTH, height, fill=PAPER)

    def line(self, *points: tuple[float, float], colour: str = GRID, width: float = 1, dashed: bool = False) -> None:
        path = "M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.path(path, stroke=colour, stroke_width=width, stroke_dasharray="4 3" if dashed else None)

    def path(self, steps: str, *, fill: str = "none", tip: str = "", **style: str | float | None) -> None:
        self._add("path", tip, d=steps, fill=fill, **style)

    def box(self, x: float, y: float, width: float, height: float, *, tip: str = "", **style: str | float) -> None:
        self._add("rect", tip, x=x, y=y, width=width, height=height, **style)

    def mark(self, x: float, y: float, *, series: int = 0, hollow: bool = False, tip: str = "") -> None:
        colour = SOFT if hollow else COLOURS[series % len(COLOURS)]
        shape = f"M{x:.1f},{y:.1f}{SHAPES[series % len(SHAPES)]}"
        self.path(shape, fill="none" if hollow else colour, stroke=colour, tip=tip)

    def text(
        self, x: float, y: float, words: str, anchor: str = "start", *, room: float = WIDTH, **style: str | float
    ) -> None:
        """`y` is the middle of the line. Words that don't fit in `room` pixels lose their middle."""
        whole = printable(words)
        shown = shortened(whole, room)
        style = {"fill": INK, **style}
        element = self._add("text", "" if shown == whole else whole, x=x, y=y + 4, text_anchor=anchor, **style)
        element.text = shown

    def upright_text(self, x: float, y: float, words: str) -> None:
        self.text(x, y, words, "middle", transform=f"rotate(-90 {x:g} {y:g})")

    def svg(self) -> str:
        return tostring(self._root, encoding="unicode")

    def _add(self, tag: str, tip: str, **attributes: str | float | None) -> Element:
        element = SubElement(self._root, tag)
        for name, value in attributes.items():
            if value is not None:
                element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{round(value, 2):g}")
        if tip:
            SubElement(element, "title").text = printable(tip)
        return element


def text_width(text: str) -> float:
    """Generous, since the reader's font is not known."""

    def ems(letter: str) -> float:
        if letter in BROAD or unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.42 if letter in NARROW else 0.75 if letter.isupper() else 0.65

    return FONT_SIZE * sum(map(ems, text))


def shortened(text: str, room: float) -> str:
    """
    >>> shortened("seed7-length12-1", 75)
    'seed…12-1'
    """
    shown, half = text, min(len(text) // 2, int(room))
    while half and text_width(shown) > room:
        shown, half = f"{text[:half]}…{text[-half:]}", half - 1
    return shown
