"""Finds lost samples by comparing the sample count with a clock, since many drivers never report them."""

import math

# Times are in seconds. All of these are our own choices.
TOLERANCE = 0.025
"""A block may be this late and still be on time. A smaller loss can't be told from the jitter of delivery."""
CATCH_UP = 1.0
"""Samples were lost if this much audio comes late without making up any of the lag."""
STALL = 0.5
"""A lag that grows by this much is a new hold-up of the computer, after which the stream may again catch up."""
LONGEST_LATE = 5.0
"""Samples were also lost if blocks stay late for this long, however their lag changes."""
DRIFT = 0.002
"""The share by which a sound card's clock may run slower than the computer's."""
WARM_UP = 0.3
"""The first audio is not timed, as drivers start with a burst of silence or of what they had buffered."""


class SampleClock:
    """Tells lost samples from late ones by the lag: a block's time of arrival, less the length of the audio so far.

    A busy computer delivers blocks late and then catches up, so the lag falls back. After a loss it stays higher for
    good.
    """

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._frames = 0
        self._floor = math.inf  # the least lag that the stream has shown itself capable of
        self._late_from: int | None = None
        self._late_lag = math.inf
        self._stuck = 0.0  # seconds of audio that have come without making up any of the lag
        self._late_for = 0.0  # seconds by the clock, with each stall cut short
        self._arrival = 0.0
        self._least_early_lag = math.inf

    @property
    def began(self) -> float:
        """When the first sample would have arrived, had it come as promptly as any since. It needs one block."""
        return self._least_early_lag if math.isinf(self._floor) else self._floor

    @property
    def on_time(self) -> bool:
        """False while blocks are late, and it is not yet known whether samples were lost."""
        return self._late_from is None

    def count(self, frames: int, arrival: float) -> int | None:
        """Count a block of `frames` that came at `arrival` seconds, by any steady clock.

        Return None until a loss is certain. Then return, once, the frame from which the blocks have been late.
        """
        self._frames += frames
        gap, self._arrival = arrival - self._arrival, arrival
        lag = arrival - self._frames / self._rate
        if self._frames < WARM_UP * self._rate:
            self._least_early_lag = min(self._least_early_lag, lag)
            return None
        self._floor = min(self._floor + DRIFT * frames / self._rate, lag)
        if lag <= self._floor + TOLERANCE:
            self._late_from, self._late_lag = None, math.inf
            return None
        self._late_for = self._late_for + min(gap, STALL) if self._late_from else 0
        self._late_from = self._late_from or self._frames
        self._stuck += frames / self._rate
        lag_is_steady = -TOLERANCE < lag - self._late_lag < STALL
        if not lag_is_steady:  # it is catching up, or has been held up again
            self._late_lag, self._stuck = lag, 0
        if self._stuck < CATCH_UP and self._late_for < LONGEST_LATE:
            return None
        late_from = self._late_from
        self._late_from, self._late_lag = None, math.inf
        self._floor = lag  # the lost audio will never come, so this lag is on time from now on
        return late_from
