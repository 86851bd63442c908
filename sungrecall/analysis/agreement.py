"""Intraclass correlations of a full table of ratings, after Shrout & Fleiss (1979), with their 95% intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from scoring.notes import Floats

UPPER_TAIL = 0.975


class Icc(NamedTuple):
    estimate: float
    low: float
    high: float

    def of_the_mean(self, raters: int) -> "Icc":
        """From one rater's, by Spearman and Brown."""
        return Icc(*(max(raters * each / max(1 + (raters - 1) * each, 1e-9), -1) for each in self))


class _MeanSquares(NamedTuple):
    takes: float
    raters: float
    error: float


def absolute_agreement(ratings: Floats) -> Icc | None:
    """ICC(2,1), of ratings shaped (takes, raters). None if every take has the same mean."""
    (takes, raters), squares = ratings.shape, _mean_squares(ratings)
    if not squares.takes:
        return None
    if not squares.error and not squares.raters:
        return Icc(1, 1, 1)
    raters_part = raters * (squares.raters - squares.error) / takes
    icc = (squares.takes - squares.error) / (squares.takes + (raters - 1) * squares.error + raters_part)

    # Satterthwaite's degrees of freedom, for the mixture of the raters' mean square and the error's.
    of_raters = raters * icc * squares.raters
    of_error = (takes * (1 + (raters - 1) * icc) - raters * icc) * squares.error
    freedom = (raters - 1) * (of_raters + of_error) ** 2 / (of_raters**2 + of_error**2 / (takes - 1))
    mixture = raters * squares.raters + (raters * takes - raters - takes) * squares.error

    def bound(of_takes: float) -> float:
        return float(max(takes * (of_takes - squares.error) / (mixture + takes * of_takes), -1))

    freedom = max(freedom, 1)
    low, high = (
        squares.takes / fdtri(takes - 1, freedom, UPPER_TAIL),
        squares.takes * fdtri(freedom, takes - 1, UPPER_TAIL),
    )
    return Icc(max(icc, -1), bound(low), bound(high))


def consistency(ratings: Floats) -> Icc | None:
    """ICC(3,1), which forgives a rater for being strict."""
    (takes, raters), squares = ratings.shape, _mean_squares(ratings)
    if not squares.takes:
        return None
    if not squares.error:
        return Icc(1, 1, 1)
    ratio, freedom = squares.takes / squares.error, (takes - 1, (takes - 1) * (raters - 1))
    ratios = ratio, ratio / fdtri(*freedom, UPPER_TAIL), ratio * fdtri(*freedom[::-1], UPPER_TAIL)
    return Icc(*(float((each - 1) / (each + raters - 1)) for each in ratios))


def _mean_squares(ratings: Floats) -> _MeanSquares:
    takes, raters = ratings.shape
    by_take, by_rater = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0, keepdims=True)
    error = np.square(ratings - by_take - by_rater + ratings.mean()).sum() / ((takes - 1) * (raters - 1))
    squares = raters * by_take.var(ddof=1), takes * by_rater.var(ddof=1), error
    return _MeanSquares(*(round(float(each), 12) for each in squares))  # so that no spread is exactly none
