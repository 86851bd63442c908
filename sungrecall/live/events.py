"""What happens during a take. docs/reference/live.md lists the same events as `live --jsonl` prints them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from scoring.judging.verdicts import Verdict


@dataclass(frozen=True)
class Event:
    """Something that happened in a take. `kind` says what, and each other key of `to_dict()` is an attribute."""

    kind: ClassVar[str]
    heard: float
    """The sample clock: seconds of audio that had been consumed."""
    monotonic: float = field(default_factory=time.perf_counter, kw_only=True, compare=False)
    """The same moment by `time.perf_counter`. If the audio's own time is unknown, it is when the event was made."""

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {"event": self.kind, **vars(self)}


OnEvent = Callable[[Event], None]


def ignore(event: Event) -> None:
    """For a caller that wants no events."""


@dataclass(frozen=True)
class AttemptBegan(Event):
    kind = "attempt"
    number: int
    of: int


@dataclass(frozen=True)
class DevicesOpened(Event):
    kind = "device"
    device: dict[str, str | int | float]

    def to_dict(self) -> dict[str, Any]:
        return {"event": self.kind, "heard": self.heard, "monotonic": self.monotonic, **self.device}


@dataclass(frozen=True)
class PhaseBegan(Event):
    kind = "phase"
    phase: str
    """What the singer is to do: listen, count_in, sing or done. A room check has quiet, and a range low and high."""


@dataclass(frozen=True)
class BeatCounted(PhaseBegan):
    beat: int
    beats: int


@dataclass(frozen=True)
class CueReached(Event):
    """A part of what is played before a recall begins at the speaker, at the time in `monotonic`."""

    kind = "cue"
    part: str
    """melody, delay, distractor, start_note, beat or go."""
    number: int
    """Which hearing of the melody, or which beat."""


@dataclass(frozen=True)
class LevelMeasured(Event):
    kind = "level"
    db: float
    peak: float
    """Both in dB relative to full scale."""


@dataclass(frozen=True)
class PitchEstimated(Event):
    kind = "pitch"
    time: float
    hz: float
    """A first estimate, for display. It is 0 where there is no pitch."""


@dataclass(frozen=True)
class NoteHeard(Event):
    """It is sent again under its index until it is final. A final note's times and pitch never change."""

    kind = "note"
    index: int
    final: bool
    onset: float
    offset: float
    pitch: float
    verdict: Verdict
    target: int | None
    """The index of the target note that it stands for."""
    cents: float | None


@dataclass(frozen=True)
class NoteWithdrawn(Event):
    """A note that was not yet final was no note. The next one takes its index."""

    kind = "withdrawn"
    index: int


@dataclass(frozen=True)
class SoundLeftOut(Event):
    """A stretch that has ended was not singing. Any notes that were sent for it have been withdrawn."""

    kind = "left_out"
    start: float
    end: float
    sound: Literal["speech", "instrument", "noise", "another_voice"]


@dataclass(frozen=True)
class VerdictRevised(Event):
    kind = "verdict"
    index: int
    verdict: Verdict
    target: int | None
    cents: float | None


@dataclass(frozen=True)
class NoteMissed(Event):
    kind = "missed"
    index: int
    """In the target."""


@dataclass(frozen=True)
class ScoreUpdated(Event):
    """The counts so far, and where the singer has put the target in time and key."""

    kind = "progress"
    hits: int
    sung: int
    missed: int
    total: int
    start_offset: float
    tempo_ratio: float
    shift: float
    """In semitones."""


@dataclass(frozen=True)
class FlagRaised(Event):
    kind = "warning"
    code: str
    message: str
