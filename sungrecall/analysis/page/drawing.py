"""What the study's figures share. They are as wide as a journal's column, or a phone. Sizes are in points."""

import io
import re
import threading
import unicodedata
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec
from xml.sax.saxutils import quoteattr

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sungrecall.formats.quoting import printable

WIDTH, FONT_SIZE, RIGHT = 340, 11, 12
INK, SOFT, GRID, PAPER = "#18202c", "#566173", "#e3e6ec", "#ffffff"
COLOURS = ("#0b63a8", "#d55e00", "#00875f", "#b4569a", "#946f00", "#3d3d3d")
"""Told apart with any common colour blindness."""
MARKERS = "os^D"
"""For print without colour."""
MARK = "<desc>Drawn by sungrecall</desc>"
STYLE = {
    **{"font.size": FONT_SIZE, "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"]},
    **{"text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": SOFT, "grid.color": GRID, "axes.axisbelow": True},
    **{"xtick.color": SOFT, "ytick.color": SOFT, "xtick.labelcolor": INK, "ytick.labelcolor": INK},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.formatter.useoffset": False},
    **{"axes.formatter.limits": (-4, 5), "lines.markersize": 5.5, "lines.linewidth": 1.2},
    "text.parse_math": False,  # a name may hold dollar signs
    **{"svg.fonttype": "none", "svg.hashsalt": "sungrecall"},  # text stays text, and a figure is the same each time
}
NARROW, BROAD = set("fijlrtI.,:;'()-/ "), set("mwMW@%…")
_one_at_a_time = threading.Lock()  # matplotlib's style is global
Arguments = ParamSpec("Arguments")


def as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """For a function that draws a figure: it does so in our style, whatever the user's own, and gives it as SVG."""

    @wraps(draw)
    def drawn(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> str:
        with _one_at_a_time, matplotlib.rc_context(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not")  # the reader's fonts draw the text
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type, unused-ignore]
            figure, file = draw(*arguments, **keywords), io.StringIO()
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        opening, _, rest = file.getvalue().partition("<svg ")[2].partition(">")
        rest = re.sub(r'<g id="[^"]*"', "<g", rest)  # several figures share a page
        return f'<svg role="img" aria-label={quoteattr(str(figure.get_label()))} {opening}>{MARK}{rest}'

    return drawn


def new_figure(title: str, height: float) -> Figure:
    figure = Figure((WIDTH / 72, height / 72), dpi=72, facecolor=PAPER)
    figure.set_label(printable(title))
    return figure


def add_axes(figure: Figure, left: float, bottom: float, height: float) -> Axes:
    """Placed by hand, which is ten times as quick as a layout engine."""
    whole = figure.bbox.height
    axes = figure.add_axes((left / WIDTH, bottom / whole, (WIDTH - RIGHT - left) / WIDTH, height / whole))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return axes


def blank_sheet(title: str, height: float) -> tuple[Figure, Axes]:
    """For many small panels, which would be slow with axes of their own. It counts points from the top left."""
    figure = new_figure(title, height)
    sheet = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    sheet.set_axis_off()
    return figure, sheet


def look_of(series: int) -> dict[str, str]:
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def text_width(text: str) -> float:
    """Generous, since the reader's font is not known."""

    def ems(letter: str) -> float:
        if letter in BROAD or unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.42 if letter in NARROW else 0.75 if letter.isupper() else 0.65

    return FONT_SIZE * sum(map(ems, text))


def shortened(text: str, room: float) -> str:
    """A user's words, which lose their middle if they don't fit.

    >>> shortened("seed7-length12-1", 70)
    'seed…12-1'
    """
    shown = text = printable(text)
    half = min(len(text) // 2, int(room))
    while half and text_width(shown) > room:
        shown, half = f"{text[:half]}…{text[-half:]}", half - 1
    return shown
