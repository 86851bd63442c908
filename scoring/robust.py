"""Lines and averages that a few wild notes can't move. Every array has shape (n,), with n at least 1."""

import numpy as np

from scoring.notes import Floats

SAME_X = 1e-6
"""Points no further apart than this have no slope between them. Our choice: as x is a time, it is a microsecond."""


def median(values: Floats) -> float:
    """As `np.median`, at a tenth of its cost on a few values."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def running_median(values: Floats, width: int) -> Floats:
    """The median of the `width` values around each value. At the ends the window keeps its width and moves inward.

    >>> running_median(np.array([1.0, 2, 90, 4, 5]), 3).tolist()
    [2.0, 2.0, 4.0, 5.0, 5.0]
    """
    width = min(width, len(values))
    centred_starts = np.arange(len(values)) - width // 2
    starts = np.minimum(np.maximum(centred_starts, 0), len(values) - width)
    windows = np.sort(values[starts[:, None] + np.arange(width)])
    return (windows[:, width // 2] + windows[:, (width - 1) // 2]) / 2


def median_slope(x: Floats, y: Floats) -> float | None:
    """Siegel's repeated median: each point's median slope to the other points, and then the median of those.

    It bears up to half the points being wrong. None if x does not vary.

    >>> median_slope(np.array([0.0, 1, 2, 3, 4]), np.array([0.0, 2, 4, 6, 90]))
    2.0
    """
    run = x[:, None] - x
    has_slope = np.abs(run) > SAME_X
    counts = has_slope.sum(axis=1)
    if not counts.all():
        return None
    # Pairs without a slope get infinity, which sorts them behind the `counts` real slopes of their row.
    slopes = np.sort(np.divide(y[:, None] - y, run, out=np.full(run.shape, np.inf), where=has_slope))
    points = np.arange(len(x))
    lower_middle, upper_middle = slopes[points, (counts - 1) // 2], slopes[points, counts // 2]
    return median(lower_middle + upper_middle) / 2


def slope(x: Floats, y: Floats) -> float:
    """The least-squares slope, for points from which the wild ones have been removed. x must vary."""
    centred = x - x.mean()
    return float(centred @ (y - y.mean()) / (centred @ centred))
