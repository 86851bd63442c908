"""A look at what the model leaves unexplained."""

import numpy as np
from scipy.special import ndtri

from scoring.notes import Floats
from sungrecall.analysis.model.study_model import StudyModel
from sungrecall.analysis.page.drawing import COLOURS, SOFT, WIDTH, Axis, Drawing

MOST_DOTS, MOST_QUANTILES = 1500, 300
TOP, HEIGHT, FOOT, LEFT, RIGHT = 10, 250, 44, 52, 16


def residual_figure(model: StudyModel, scale: str) -> str:
    """Residuals against the fitted scores on the left, and against the quantiles of a normal curve on the right."""
    fitted, residuals = model.standard_residuals()
    order = np.argsort(residuals)
    normal = ndtri((np.arange(len(order)) + 0.5) / len(order))
    drawing = Drawing("Residuals by fitted score, and their normal quantiles", TOP + HEIGHT + FOOT)
    y = Axis.around([min(residuals.min(), normal[0]), max(residuals.max(), normal[-1])], TOP + HEIGHT, TOP)

    shown = order[np.unique(np.linspace(0, len(order) - 1, MOST_DOTS).round().astype(int))]
    x = _panel(drawing, 0, fitted, y, f"Fitted {scale}")
    drawing.line((x.start, y(0)), (x.end, y(0)), colour=SOFT, dashed=True)
    _dots(drawing, x, y, fitted[shown], residuals[shown])

    ranks = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], MOST_QUANTILES)))
    x = _panel(drawing, WIDTH / 2, normal, y, "Normal quantile")
    drawing.line(*((x(end), y(end)) for end in normal[[0, -1]]), colour=SOFT, dashed=True)
    _dots(drawing, x, y, normal[ranks], residuals[order[ranks]])
    return drawing.svg()


def _panel(drawing: Drawing, left: float, across: Floats, y: Axis, name: str) -> Axis:
    x = Axis.around([across.min(), across.max()], left + LEFT, left + WIDTH / 2 - RIGHT)
    for pixel, label in y.ticks():
        drawing.line((x.start, pixel), (x.end, pixel))
        drawing.text(x.start - 6, pixel, label, "end")
    for pixel, label in x.ticks(6):
        drawing.text(pixel, y.start + 12, label, "middle")
    drawing.line((x.start, y.start), (x.end, y.start), colour=SOFT)
    drawing.upright_text(left + 14, TOP + HEIGHT / 2, "Residual, in SDs")
    drawing.text((x.start + x.end) / 2, y.start + 32, name, "middle", room=x.end - x.start)
    return x


def _dots(drawing: Drawing, x: Axis, y: Axis, across: Floats, up: Floats) -> None:
    dots = "".join(f"M{x(a):.1f},{y(b):.1f}h0" for a, b in zip(across.tolist(), up.tolist(), strict=True))
    drawing.path(dots, stroke=COLOURS[0], stroke_width=3.5, stroke_linecap="round", stroke_opacity=0.6)
