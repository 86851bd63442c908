"""Three pitch trackers behind one interface, which is here. `stream.py` feeds them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from realtime.sound import Samples
from scoring.errors import InputError
from scoring.notes import Floats

TRACKERS = ("swiftf0", "crepe", "pyin")
CREPE_SIZES = ("tiny", "small", "medium", "large", "full")


class Tracker(Protocol):
    """A function of a window of audio. All counts are in frames."""

    past: int
    future: int
    """How far it looks ahead."""
    live_step: int
    file_step: int
    """Frames in a run. The two steps may differ only if the results don't depend on where a window starts."""

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        """Hz and a confidence, voiced from 0.5, for each frame of `audio` less its past and its future."""


@dataclass(frozen=True)
class TrackerChoice:
    name: str = "swiftf0"
    crepe_size: str = "tiny"
    crepe_weights: Path | None = None

    def __post_init__(self) -> None:
        if self.name not in TRACKERS:
            raise InputError(f"There is no tracker called {self.name!r}. Choose from {', '.join(TRACKERS)}.")
        if self.crepe_size not in CREPE_SIZES:
            raise InputError(f"CREPE has no size {self.crepe_size!r}. Choose from {', '.join(CREPE_SIZES)}.")


@cache
def load_tracker(choice: TrackerChoice) -> Tracker:
    if choice.name == "crepe":
        from realtime.hearing.trackers.crepe import Crepe
        from realtime.hearing.trackers.crepe_weights import find_weights

        return Crepe(find_weights(choice.crepe_size, choice.crepe_weights))
    if choice.name == "pyin":
        from realtime.hearing.trackers.pyin import Pyin

        return Pyin()
    from realtime.hearing.trackers.swiftf0 import Swift

    return Swift()
