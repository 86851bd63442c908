"""Finds lost samples by comparing the sample count with a clock, since many drivers never report them."""

import math

TOLERANCE = 0.025
"""A smaller loss can't be told from the jitter of delivery."""
CATCH_UP = 1.0
"""Seconds that a late stream gets to start catching up."""
STALL = 0.5
LONGEST_LATE = 5.0
DRIFT = 0.002
"""How much slower than the computer's clock a sound card's may run."""
WARM_UP = 0.3


class SampleClock:
    """A busy computer delivers blocks late and then catches up. After a loss they stay late for good."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frames = 0
        self._floor = math.inf  # the least lag that the stream has shown itself capable of
        self._late_from: int | None = None
        self._late_lag = math.inf
        self._stuck = 0.0  # seconds of audio that have come without making up any of the lag
        self._late_for = 0.0  # seconds by the clock, with each stall cut short
        self._arrival = 0.0

    @property
    def on_time(self) -> bool:
        return self._late_from is None

    def count(self, frames: int, arrival: float) -> int | None:
        """Count a block. Once a loss is certain, return the frame from which the blocks have been late."""
        self._frames += frames
        gap, self._arrival = arrival - self._arrival, arrival
        if self._frames < WARM_UP * self._rate:  # drivers start with a burst of silence, or of what they had buffered
            return None
        lag = arrival - self._frames / self._rate
        self._floor = min(self._floor + DRIFT * frames / self._rate, lag)
        if lag <= self._floor + TOLERANCE:
            self._late_from, self._late_lag = None, math.inf
            return None
        self._late_for = self._late_for + min(gap, STALL) if self._late_from else 0
        self._late_from = self._late_from or self._frames
        self._stuck += frames / self._rate
        if not -TOLERANCE < lag - self._late_lag < STALL:  # it is catching up, or has been held up again
            self._late_lag, self._stuck = lag, 0
        if self._stuck < CATCH_UP and self._late_for < LONGEST_LATE:
            return None
        late_from, self._late_from, self._late_lag, self._floor = self._late_from, None, math.inf, lag
        return late_from
