"""A sound to be played."""

from dataclasses import dataclass

from realtime.transcription import Samples


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples
    """One channel."""
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate
