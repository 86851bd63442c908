"""The latest audio of a stream."""

from collections import deque

import numpy as np

from realtime.sound import Samples


class Recent:
    """Keeps at least the last `keep` frames of a stream. Frames are numbered from the stream's start up to `end`."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._blocks: deque[Samples] = deque()
        self._start = 0
        self.end = 0

    def add(self, block: Samples) -> None:
        self._blocks.append(block)
        self.end += len(block)
        while self.end - self._start - len(self._blocks[0]) >= self._keep:
            self._start += len(self._blocks.popleft())

    def since(self, frame: int) -> Samples:
        """The audio from `frame` to the end, with silence for any part that is too old or precedes the stream."""
        audio = np.concatenate(self._blocks)[max(frame - self._start, 0) :]
        return np.pad(audio, ((max(self._start - frame, 0), 0), (0, 0)))
