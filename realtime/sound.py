"""Samples, and a sound to be played."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Audio at full scale ±1, shaped (frames,) or (frames, channels)."""


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples
    """One channel."""
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate
