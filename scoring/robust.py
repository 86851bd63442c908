"""Lines and averages that a few wild notes can't move."""

import numpy as np

from scoring.notes import Floats


def median(values: Floats) -> float:
    """As `np.median`, at a tenth of its cost on a few values."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def running_median(values: Floats, width: int) -> Floats:
    """The median around each value. At the ends the window keeps its width and moves inward."""
    width = min(width, len(values))
    first = np.minimum(np.maximum(np.arange(len(values)) - width // 2, 0), len(values) - width)
    windows = np.sort(values[first[:, None] + np.arange(width)])
    return (windows[:, width // 2] + windows[:, (width - 1) // 2]) / 2


def median_slope(x: Floats, y: Floats) -> float | None:
    """Siegel's repeated median, which bears up to half the points being wrong. None if x does not vary."""
    run = x[:, None] - x
    apart = np.abs(run) > 1e-6
    rows, counts = np.arange(len(x)), apart.sum(axis=1)
    if not counts.all():
        return None
    slopes = np.sort(np.divide(y[:, None] - y, run, out=np.full(run.shape, np.inf), where=apart))
    return median(slopes[rows, (counts - 1) // 2] + slopes[rows, counts // 2]) / 2


def slope(x: Floats, y: Floats) -> float:
    """The least-squares slope, for points from which the wild ones have been removed."""
    centred = x - x.mean()
    return float(centred @ (y - y.mean()) / (centred @ centred))
