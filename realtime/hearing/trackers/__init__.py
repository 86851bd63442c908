"""How a pitch tracker is chosen, and the interface of other people's. `stream.py` feeds those audio.

Our own is `realtime.hearing.pitch`. It always runs, as the networks need it, and another replaces only its pitches.
"""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from realtime.sound import Samples
from scoring.errors import InputError
from scoring.notes import Floats

OUR_TRACKER = "sungrecall"
TRACKERS = (OUR_TRACKER, "swiftf0", "crepe", "pyin")
CREPE_SIZES = ("tiny", "small", "medium", "large", "full")


class Tracker(Protocol):
    """Estimates pitch in a window of audio, and remembers nothing between windows. All counts are in frames."""

    past: int
    """The context that it needs before the first frame that it reports."""
    future: int
    """The context that it needs after the last, which is how far it looks ahead."""
    live_step: int
    """How many frames it reports for each window while someone is singing. Fewer come sooner, and cost more."""
    file_step: int
    """The same for a file. The two steps may differ only if the results don't depend on where a window starts."""

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        """Return the pitch in Hz and a confidence from 0 to 1, each shaped (frames,). A frame is voiced from 0.5.

        `audio` is mono at 16 kHz. Its first `past` frames and its last `future` frames get no result.
        """


@dataclass(frozen=True)
class TrackerChoice:
    """Which tracker to use. Making one checks the names, and loads nothing."""

    name: str = OUR_TRACKER
    crepe_size: str = "tiny"
    crepe_weights: Path | None = None
    """CREPE's weights, or their folder. With None they are looked for, and downloaded if need be."""

    def __post_init__(self) -> None:
        if self.name not in TRACKERS:
            raise InputError(f"There is no tracker called {self.name!r}. Choose from {', '.join(TRACKERS)}.")
        if self.crepe_size not in CREPE_SIZES:
            raise InputError(f"CREPE has no size {self.crepe_size!r}. Choose from {', '.join(CREPE_SIZES)}.")


DEFAULT_TRACKER = TrackerChoice()


def choose_tracker(name: str, crepe_size: str = "tiny", crepe_weights: Path | None = None) -> TrackerChoice:
    """The choice that `name` stands for. A size in the name, as in `crepe-small`, overrules `crepe_size`."""
    family, _, size = name.partition("-")
    if family == "crepe":
        return TrackerChoice(family, size or crepe_size, crepe_weights)
    return TrackerChoice(name, crepe_size)


_LIBRARIES = {"swiftf0": ("onnxruntime", "swift-f0"), "crepe": ("h5py", "onnx", "onnxruntime"), "pyin": ("librosa",)}


def _require_libraries(tracker: str) -> None:
    """Name all that are missing at once, and before any weights are downloaded."""
    missing = [name for name in _LIBRARIES[tracker] if find_spec(name.replace("-", "_")) is None]
    if missing:
        raise InputError(
            f"The {tracker} tracker needs what is not installed here: {', '.join(missing)}. Choose another tracker, "
            f"or run `pip install {' '.join(missing)}`. If that fails, install sungrecall on Python 3.11 to 3.14."
        )


@cache
def load_tracker(choice: TrackerChoice) -> Tracker | None:
    """Load another tracker, once in each process, or give None for ours. Only now are its slow libraries imported."""
    if choice.name == OUR_TRACKER:
        return None
    _require_libraries(choice.name)
    if choice.name == "crepe":
        from realtime.hearing.trackers.crepe import Crepe
        from realtime.hearing.trackers.crepe_weights import find_weights

        return Crepe(find_weights(choice.crepe_size, choice.crepe_weights))
    if choice.name == "pyin":
        from realtime.hearing.trackers.pyin import Pyin

        return Pyin()
    from realtime.hearing.trackers.swiftf0 import Swift

    return Swift()
