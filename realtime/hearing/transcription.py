"""The transcriber's results: `Heard` for each block of audio, and `Transcription` for the whole take."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from scoring.notes import Contour, Floats, Notes

OtherSound = Literal["speech", "instrument", "noise", "another_voice"]


@dataclass(frozen=True)
class SungNote:
    """One note. It may be sent again under its index until it is final, and then never changes."""

    index: int
    """Its place among the take's notes, from 0."""
    onset: float
    """Seconds from the start of the take, as is `offset`."""
    offset: float
    pitch: float
    """A fractional MIDI number."""
    confidence: float
    """From 0 to 1."""
    final: bool


@dataclass(frozen=True)
class LeftOut:
    """A stretch whose notes were left out, because the sound was not singing."""

    start: float
    """Seconds, on the same clock as the notes, as is `end`."""
    end: float
    sound: OtherSound


@dataclass(frozen=True)
class Heard:
    """What one block of audio added."""

    pitches: list[tuple[float, float]] = field(default_factory=list)
    """First estimates for display, as (seconds, Hz), with 0 Hz for unvoiced. Each frame comes once."""
    notes: list[SungNote] = field(default_factory=list)
    """Notes that have just become final, and then provisional ones that are new or have changed."""
    withdrawn: list[int] = field(default_factory=list)
    """Indices of provisional notes that turned out not to be notes. The next note takes the index."""
    left_out: list[LeftOut] = field(default_factory=list)
    """Stretches that have just ended, and were not singing. Each comes once."""


@dataclass(frozen=True, eq=False)
class Transcription:
    """The notes of a whole take. `np.asarray` gives the (n, 3) note matrix."""

    notes: Notes
    """Shaped (n, 3): onset and offset in seconds, and fractional MIDI pitch."""
    confidence: Floats | None = None
    """From 0 to 1 for each note; None for notes that were given and not heard."""
    contour: Contour | None = None
    """The pitch of each frame, if the notes came from audio or from a pitch track."""
    duration: float | None = None
    """Seconds that were heard, silence included."""
    flags: tuple[str, ...] = ()
    """Reasons to distrust the notes, such as `clipping`, by the names of a result's flags."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """How the notes were made, such as the tracker and the segmenter's version."""
    start: float = 0
    """Seconds of the recording that come before time 0, if only a later stretch of it was heard."""
    left_out: tuple[LeftOut, ...] = ()
    """The pitched sounds that were not singing, in order of time."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.notes, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.notes)
