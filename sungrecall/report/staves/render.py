"""MEI drawn as SVG by Verovio."""

import re
import threading
from importlib.resources import files
from typing import Any

OPTIONS = {
    **{"header": "none", "footer": "none", "svgFormatRaw": True, "pageHeight": 60_000, "adjustPageHeight": True},
    **{"pageMarginTop": 24, "pageMarginBottom": 10, "pageMarginLeft": 30, "pageMarginRight": 10},
    **{"spacingStaff": 7, "spacingSystem": 6, "measureMinWidth": 8, "lyricSize": 4.2, "lyricTopMinMargin": 3},
}
DRAWING_WIDTH, DRAWING_SCALE = 2640, 40
SHARED = re.compile(r'<g id="E[0-9A-F]{3}-[^"]*">.*?</g>|<style.*?</style>', re.DOTALL)
"""The outlines and styles that Verovio repeats in each drawing."""
_one_at_a_time = threading.Lock()  # Verovio keeps some state in globals


def render_pages(mei: str) -> list[str]:
    """Drawings that stand alone, each no wider than its music."""
    size = {"pageWidth": DRAWING_WIDTH, "scale": DRAWING_SCALE, "adjustPageWidth": True}
    return _render(mei, size | {"minLastJustification": 1.0, "xmlIdSeed": 1})


def render_lines(mei: str, width: int) -> list[str]:
    """A drawing for each line, so that a printer can turn the page between them. They belong in one web page.

    `width` is in Verovio's units, of which a staff is 72 high.
    """
    options = {"pageWidth": width, "svgViewBox": True, "systemMaxPerPage": 1, "minLastJustification": 0.3}
    seen: set[str] = set()

    def only_once(shared: re.Match[str]) -> str:
        is_new = shared[0] not in seen
        seen.add(shared[0])
        return shared[0] if is_new else ""

    lines = _render(mei, options | {"xmlIdSeed": width})  # the seed keeps the IDs of two widths apart
    return [SHARED.sub(only_once, line) for line in lines]


def _render(mei: str, options: dict[str, Any]) -> list[str]:
    import verovio

    with _one_at_a_time:
        verovio.enableLog(verovio.LOG_OFF)
        toolkit = verovio.toolkit(False)
        toolkit.setResourcePath(str(files("verovio") / "data"))  # its default is set for the importing thread only
        toolkit.setOptions(OPTIONS | options)
        toolkit.loadData(mei)
        pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    return [re.sub(r"<desc>.*?</desc>", "", page) for page in pages]
