"""The frame clock that every stage shares, and the windows that stages cut from a stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 16000
HOP = 256
FRAME_SECONDS = HOP / RATE
"""Frame i is centred on sample i × HOP."""


class Overlap:
    """Hands out a stream in pieces that start with the `context` items before them, so none is seen differently."""

    def __init__(self, context: int, start: NDArray[Any]) -> None:
        self._context = context
        self._held = start

    def push(self, items: NDArray[Any], step: int = 1, least: int = 1) -> NDArray[Any] | None:
        """The context and a whole number of steps, or None until there are `least` steps."""
        self._held = np.concatenate([self._held, items])
        steps = (len(self._held) - self._context) // step
        if steps < least:
            return None
        piece, self._held = self._held[: self._context + steps * step], self._held[steps * step :]
        return piece


def decaying_peak(db: NDArray[Any], previous: float, decay: float) -> NDArray[np.float64]:
    """The running maximum of a level that falls by `decay` each frame."""
    fall = decay * np.arange(1, len(db) + 1)
    return np.asarray(np.maximum.accumulate(np.maximum(db + fall, previous)) - fall)


class FrameLog:
    """Rows that are only ever added to, less the first `skip`."""

    def __init__(self, width: int, skip: int = 0) -> None:
        self._store = np.zeros((1024, width))
        self._length = 0
        self._skip = skip

    @property
    def rows(self) -> NDArray[np.float64]:
        """A read-only view, shaped (frames, width)."""
        view = self._store[self._skip : self._length]
        view.flags.writeable = False
        return view

    def extend(self, rows: NDArray[Any]) -> None:
        end = self._length + len(rows)
        if end > len(self._store):
            self._store = np.pad(self._store, ((0, end), (0, 0)))
        self._store[self._length : end] = rows
        self._length = end
