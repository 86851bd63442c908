"""What the transcriber hears, as it goes and in the end."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from scoring.notes import Contour, Floats, Notes


@dataclass(frozen=True)
class SungNote:
    """One note. It may be sent again under its index until it is final, and then never changes."""

    index: int
    onset: float
    offset: float
    pitch: float
    confidence: float
    final: bool


@dataclass(frozen=True)
class Heard:
    """What one block of audio added."""

    pitches: list[tuple[float, float]] = field(default_factory=list)
    """First estimates for display, as (seconds, Hz), with 0 Hz for unvoiced. Each frame comes once."""
    notes: list[SungNote] = field(default_factory=list)
    withdrawn: list[int] = field(default_factory=list)
    """Indices of provisional notes that turned out not to be notes. The next note takes the index."""


@dataclass(frozen=True, eq=False)
class Transcription:
    """The notes of a whole take. `np.asarray` gives the (n, 3) note matrix."""

    notes: Notes
    confidence: Floats | None = None
    """From 0 to 1 for each note; None for notes that were given and not heard."""
    contour: Contour | None = None
    duration: float | None = None
    flags: tuple[str, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    start: float = 0
    """Seconds of the recording that come before time 0, if only a later stretch of it was heard."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.notes, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.notes)
