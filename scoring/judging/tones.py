"""A tone is a note as a listener who knows the tune takes it: one heard note, several, or part of one."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Tone:
    onset: float
    offset: float
    pitch: float
    target: int | None
    """The index of the target note that it stands for."""
    heard: range
    """The indices of the heard notes that it is made of, or is part of."""
    strength: float = 1
    """How plainly it began, from 0 to 1."""
    certainty: float = 1
    """That it is a note of its own."""

    @property
    def seconds(self) -> float:
        return self.offset - self.onset


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
