"""The network that draws a take's onset and sounding curves, and the reading of notes' times from them."""

import copy
from dataclasses import dataclass, replace

from realtime.hearing.frames import FRAME_SECONDS
from realtime.hearing.network import Architecture

DESIGN = Architecture(
    "notes",
    early_layers=((1, 1), (2, 1), (4, 0), (8, 0), (2, 1), (16, 0), (32, 0), (1, 0)),
    later_layers=((2, 1), (4, 1), (8, 0), (1, 0)),
)
"""Its outputs are the chances that a note starts, that one is sounding, and that the frame is voiced."""

# These are our own choices.
ONSET_THRESHOLD = 0.43
SHORTEST_NOTE = 0.05
_FADED = 0.48  # a note ends where the sounding curve falls through this
_LEAST_HELD = 0.04  # the curve may take this long to rise after an onset
_CLOSEST_ONSETS = 0.075  # of two that are closer, the stronger counts
_FADE_IN_FRAMES = 6  # a note that sounds this long begins without an onset


@dataclass(frozen=True)
class NoteSpan:
    onset: float
    strength: float
    """The onset's peak, or 0 for a note that faded in."""
    offset: float | None = None


class Boundaries:
    """Collects each note's onset and offset in `spans`. Only the last can be open, and a closed one never changes."""

    def __init__(self, threshold: float = ONSET_THRESHOLD) -> None:
        self.spans: list[NoteSpan] = []
        self.frames = 0
        self._threshold = threshold
        self._onsets = (0.0, 0.0)
        self._sounding = 0.0
        self._sounding_frames = 0

    @property
    def now(self) -> float:
        return (self.frames - 1) * FRAME_SECONDS

    @property
    def earliest_onset(self) -> float:
        """The earliest that a note could start which is not yet in `spans`."""
        return self.now - _FADE_IN_FRAMES * FRAME_SECONDS

    @property
    def _open(self) -> NoteSpan | None:
        return self.spans[-1] if self.spans and self.spans[-1].offset is None else None

    def step(self, onset: float, sounding: float) -> None:
        """Take the next frame's two chances."""
        self.frames += 1
        before, peak = self._onsets
        if peak > self._threshold and before < peak >= onset:
            between = 0.5 * (onset - before) / (2 * peak - before - onset)  # a parabola's top, in frames from the peak
            self._start(max(0, self.now + (between - 1) * FRAME_SECONDS), peak)
        self._follow(sounding)
        self._onsets, self._sounding = (peak, onset), sounding

    def close(self, time: float) -> None:
        if span := self._open:
            self.spans[-1] = replace(span, offset=time)

    def branch(self, first: int, threshold: float) -> "Boundaries":
        """A copy to try guesses on, which holds the spans from index `first`."""
        branch = copy.copy(self)
        branch.spans, branch._threshold = self.spans[first:], threshold
        return branch

    def _start(self, time: float, strength: float) -> None:
        span = self._open
        if span is None or time - span.onset >= _CLOSEST_ONSETS:
            self.close(time)
            self.spans.append(NoteSpan(time, strength))
        elif strength > span.strength:
            self.spans[-1] = NoteSpan(time, strength)

    def _follow(self, sounding: float) -> None:
        span = self._open
        self._sounding_frames = self._sounding_frames + 1 if sounding >= 0.5 else 0
        if span is None and self._sounding_frames >= _FADE_IN_FRAMES:
            self.spans.append(NoteSpan(max(0, self.now - (self._sounding_frames - 0.5) * FRAME_SECONDS), 0))
        elif span and sounding < _FADED and self.now - span.onset > _LEAST_HELD:
            frames_ago = (_FADED - sounding) / (self._sounding - sounding) if self._sounding >= _FADED else 1
            self.close(self.now - frames_ago * FRAME_SECONDS)
