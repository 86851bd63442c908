"""Scores with a floor and a ceiling, after Tobin (1958).

Behind each score is a latent one, which is normal and has no bounds. A score at the ceiling says only that the latent
one was at least that high, and likewise at the floor.
"""

import numpy as np
from scipy.special import log_ndtr, ndtr

from scoring.notes import Floats

FLOOR, CEILING = 0.0, 1.0
LEAST_INFORMATION = 1e-9
"""A bound that was certain to be reached tells nothing, and would divide by zero."""


def sides(scores: Floats) -> Floats:
    """1 at the ceiling, -1 at the floor, and 0 between."""
    return np.asarray((scores >= CEILING) * 1.0 - (scores <= FLOOR))


def stand_ins(bounds: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """For each score at a bound, the noisy reading that tells as much, and the variance of that reading's noise.

    `mean` and `variance` are what the other trials predict of its latent score. Seeing the reading would move them just
    as seeing the bound does. This is the step of expectation propagation (Minka, 2001).
    """
    side, spread = sides(bounds), np.sqrt(variance)
    margin = side * (mean - bounds) / spread
    pull = _inverse_mills(margin)
    information = np.clip(pull * (pull + margin), LEAST_INFORMATION, 1)
    return mean + side * spread / (pull + margin), variance * (1 - information) / information


def log_likelihood(score: float, latent: Floats, spread: float) -> Floats:
    """Of one score, for each latent mean, up to a constant."""
    distance = (latent - score) / spread
    return np.asarray(log_ndtr(distance if score >= CEILING else -distance) if _is_bound(score) else -(distance**2) / 2)


def information(latent: Floats, spread: Floats) -> Floats:
    """Fisher's information on the latent mean: 1 / spread² far from both bounds, and 0 far beyond either.

    >>> information(np.array([0.5, 1.0, 1.5]), np.array(0.1)).round().tolist()
    [100.0, 82.0, 0.0]
    """
    below, above = (FLOOR - latent) / spread, (CEILING - latent) / spread
    between = ndtr(above) - ndtr(below) + below * _density(below) - above * _density(above)
    at_bounds = _density(below) * _inverse_mills(below) + _density(above) * _inverse_mills(-above)
    return np.asarray((between + at_bounds) / spread**2)


def expected_score(latent: Floats, spread: float) -> Floats:
    """The mean of the scores that are seen.

    >>> expected_score(np.array([0.5, 1.0]), 0.1).round(2).tolist()
    [0.5, 0.96]
    """

    def mean_excess(bound: float) -> Floats:
        margin = (latent - bound) / spread
        return np.asarray(spread * (margin * ndtr(margin) + _density(margin)))

    return FLOOR + mean_excess(FLOOR) - mean_excess(CEILING)


def _is_bound(score: float) -> bool:
    return not FLOOR < score < CEILING


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def _inverse_mills(z: Floats) -> Floats:
    """The normal density over its distribution function, without underflow."""
    return np.asarray(np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi))
