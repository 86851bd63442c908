"""Rounding that keeps float error out of results."""

import numpy as np

DECIMALS = 4
"""Kept of a value in cents or milliseconds. Our choice: far finer than anyone hears, far coarser than float error."""


def tidy(value: float | np.floating, decimals: int = DECIMALS) -> float:
    """Round away float error, so that a perfect copy has an error of exactly 0.

    >>> tidy(0.3 - (0.1 + 0.2))
    0.0
    """
    return round(float(value), decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0
