"""The raters' ratings against the score."""

import numpy as np
from matplotlib.figure import Figure

from sungrecall.analysis.page.drawing import COLOURS, SOFT, WIDTH, add_axes, as_svg, new_figure, shortened
from sungrecall.analysis.raters import RaterAgreement

TOP, HEIGHT, FOOT, LEFT = 8, 230, 46, 46
MARGIN = 0.05
"""Of the scale, beyond each of its ends."""


@as_svg
def raters_figure(found: RaterAgreement, quantity: str) -> Figure:
    figure = new_figure("Each take's mean rating against its score", TOP + HEIGHT + FOOT)
    axes = add_axes(figure, LEFT, FOOT, HEIGHT)
    axes.vlines(found.scores, found.ratings.min(axis=1), found.ratings.max(axis=1), color=COLOURS[0], alpha=0.25)
    axes.plot(found.scores, found.ratings.mean(axis=1), "o", color=COLOURS[0], alpha=0.75, markeredgewidth=0)
    if found.is_rescaled:
        axes.plot((0, 1), found.scale, color=SOFT, linestyle="--", linewidth=0.8)
    limits = np.array(found.scale) + MARGIN * np.ptp(found.scale) * np.array([-1, 1])
    axes.set(xlabel=shortened(quantity, WIDTH - LEFT), ylabel="Rating", ylim=limits)
    axes.grid(axis="y")
    return figure
