"""Samples, and a sound to be played."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Audio at full scale ±1, shaped (frames,) or (frames, channels)."""


@dataclass(frozen=True)
class Cue:
    """A part of a sound begins, at `time` seconds from its start."""

    time: float
    part: str
    number: int = 1
    """Which hearing of a melody, or which beat of a count."""


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples
    """One channel."""
    rate: int
    cues: tuple[Cue, ...] = ()
    listen_from: float | None = None
    """The time from which it goes on under the singing, as a metronome does. By default the singer awaits its end."""

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def before_singing(self) -> "Sound":
        if self.listen_from is None:
            return self
        return Sound(self.samples[: round(self.listen_from * self.rate)], self.rate)
