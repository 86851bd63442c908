"""A look at what the model leaves unexplained."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from scoring.notes import Floats
from sungrecall.analysis.model.study_model import StudyModel
from sungrecall.analysis.page.drawing import COLOURS, SOFT, WIDTH, add_axes, as_svg, new_figure, shortened

MOST_DOTS, MOST_QUANTILES = 1500, 300
TOP, HEIGHT, FOOT, LEFT = 8, 140, 46, 46


@as_svg
def residual_figure(model: StudyModel, scale: str) -> Figure:
    """Residuals against the fitted scores above, and against the quantiles of a normal curve below."""
    fitted, residuals = model.standard_residuals()
    order = np.argsort(residuals)
    normal = ndtri((np.arange(len(order)) + 0.5) / len(order))
    figure = new_figure("Residuals by fitted score, and their normal quantiles", TOP + 2 * (HEIGHT + FOOT))

    shown = order[np.unique(np.linspace(0, len(order) - 1, MOST_DOTS).round().astype(int))]
    above = _panel(figure, HEIGHT + 2 * FOOT, fitted[shown], residuals[shown], f"Fitted {scale}")
    above.axhline(0, color=SOFT, linestyle="--", linewidth=0.8)

    ranks = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], MOST_QUANTILES)))
    below = _panel(figure, FOOT, normal[ranks], residuals[order[ranks]], "Normal quantile")
    below.plot(normal[[0, -1]], normal[[0, -1]], color=SOFT, linestyle="--", linewidth=0.8)
    return figure


def _panel(figure: Figure, bottom: float, across: Floats, residuals: Floats, name: str) -> Axes:
    axes = add_axes(figure, LEFT, bottom, HEIGHT)
    axes.plot(across, residuals, ".", color=COLOURS[0], alpha=0.6, markeredgewidth=0)
    axes.set(xlabel=shortened(name, WIDTH - LEFT), ylabel="Residual, in SDs")
    axes.grid(axis="y")
    return axes
