"""Finds lost samples by comparing the sample count with a clock, since many drivers never report them."""

import math

TOLERANCE = 0.025
"""A smaller loss can't be told from the jitter of delivery."""
CATCH_UP = 1.5
"""Seconds that a late stream gets to catch up."""
DRIFT = 0.002
"""How much slower than the computer's clock a sound card's may run."""
WARM_UP = 0.25


class SampleClock:
    """A busy computer delivers blocks late and then catches up. After a loss they stay late for good."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frames = 0
        self._first: float | None = None
        self._floor = math.inf  # the least lag that the stream has shown itself capable of
        self._late: tuple[float, int] | None = None

    @property
    def on_time(self) -> bool:
        return self._late is None

    def count(self, frames: int, arrival: float) -> int | None:
        """Count a block. Once a loss is certain, return the frame from which the blocks have been late."""
        self._frames += frames
        if self._first is None:
            self._first = arrival
        if arrival - self._first < WARM_UP:  # drivers start with a burst of whatever they had buffered
            return None
        lag = arrival - self._frames / self._rate
        self._floor = min(self._floor + DRIFT * frames / self._rate, lag)
        if lag <= self._floor + TOLERANCE:
            self._late = None
            return None
        since, frame = self._late = self._late or (arrival, self._frames)
        if arrival - since < CATCH_UP:
            return None
        self._floor, self._late = lag, None
        return frame
