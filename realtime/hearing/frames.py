"""The frame clock that every stage shares, and the buffers with which stages work on a stream piece by piece."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 16000
"""Samples a second in every stage of hearing. It is the rate that SwiftF0 and CREPE were trained on."""
HOP = 256
"""Samples from one frame to the next: 16 ms, which is SwiftF0's own hop."""
FRAME_SECONDS = HOP / RATE
"""Frame i is centred on sample i × HOP."""
Table = NDArray[np.float32]
"""Single-precision values with a frame in each row."""
_FIRST_CAPACITY = 1024  # rows; it affects only how soon a log has to grow


def frame_times(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) * FRAME_SECONDS


class Overlap:
    """Cuts a stream into pieces, each of which begins with the last `context` items of the piece before.

    A stage that works on sliding windows then sees the same windows, however the stream was divided into blocks.
    `start` stands for what came before the stream, and is usually silence. Items lie along the first axis.
    """

    def __init__(self, context: int, start: NDArray[Any]) -> None:
        self._context = context
        self._held = start

    def push(self, items: NDArray[Any], step: int = 1, least: int = 1) -> NDArray[Any] | None:
        """Add items, and return the context followed by as many whole steps of `step` items as are waiting.

        While fewer than `least` steps are waiting, they are kept and None is returned.
        """
        self._held = np.concatenate([self._held, items])
        steps = (len(self._held) - self._context) // step
        if steps < least:
            return None
        piece, self._held = self._held[: self._context + steps * step], self._held[steps * step :]
        return piece


def decaying_peak(db: NDArray[Any], previous: float, decay: float) -> NDArray[np.float64]:
    """A peak meter's reading for each frame: it jumps up to the level `db`, and otherwise falls by `decay` dB.

    `previous` is its reading for the frame before the first.
    """
    fall = decay * np.arange(1, len(db) + 1)
    return np.asarray(np.maximum.accumulate(np.maximum(db + fall, previous)) - fall)


class FrameLog:
    """A table with one row a frame, which can only be appended to. The first `skip` rows are left out of `rows`."""

    def __init__(self, width: int, skip: int = 0) -> None:
        self._store = np.zeros((_FIRST_CAPACITY, width))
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
