"""The new frames of one stream, or of several, in one table.

A live singer brings a few frames at a time, and for so few numpy's cost is nearly all in the call. So a host hears
many singers' frames with the same calls. The stages keep nothing themselves: they ask the batch for earlier frames.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]
"""One row a frame: all the first stream's, then all the second's, and so on."""
Memory = dict[str, Rows]
"""One stream's latest rows, by the name under which a stage keeps them."""


class Batch:
    """`counts` says how many frames each stream brings, which is at least one."""

    def __init__(self, memories: Sequence[Memory], counts: Sequence[int]) -> None:
        self._memories = memories
        self._spans = [slice(start, stop) for start, stop in pairwise([0, *accumulate(counts)])]
        self._stream_of_row = np.repeat(np.arange(len(counts)), counts)

    @classmethod
    def whole(cls, frames: int) -> "Batch":
        """All of one stream."""
        return cls([{}], [frames])

    def split(self, rows: Rows) -> list[Rows]:
        """Each stream's own."""
        return [rows[span] for span in self._spans]

    def earlier(self, name: str, rows: Rows, lags: Sequence[int], start: float = 0) -> list[Rows]:
        """For each lag, the rows that came so many frames before these. Before its first, a stream held `start`.

        >>> Batch([{}, {}], [3, 2]).earlier("level", np.array([1, 2, 3, 7, 8]), [1])
        [array([0, 1, 2, 0, 7])]
        """
        reach, parts = max(lags), list[Rows]()
        for memory, span in zip(self._memories, self._spans, strict=True):
            past = memory[name] if name in memory else np.full((reach, *rows.shape[1:]), start, rows.dtype)
            parts += past, rows[span]
        joined = np.concatenate(parts)
        for streams_so_far, (memory, span) in enumerate(zip(self._memories, self._spans, strict=True)):
            memory[name] = joined[span.stop + streams_so_far * reach :][:reach]
        if len(self._spans) == 1:
            return [joined[reach - lag : len(joined) - lag] for lag in lags]
        places = np.arange(len(rows)) + reach * (self._stream_of_row + 1)
        return [joined.take(places - lag, axis=0) for lag in lags]

    def running(self, name: str, rows: Rows, carry_on: Callable[[Rows, float], Rows], start: float) -> Rows:
        """A value that goes on from frame to frame. `carry_on` is given a stream's rows and its last value."""
        values = []
        for memory, span in zip(self._memories, self._spans, strict=True):
            values.append(carry_on(rows[span], memory[name][0] if name in memory else start))
            memory[name] = values[-1][-1:]
        return np.concatenate(values)
