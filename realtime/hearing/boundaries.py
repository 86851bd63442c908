"""From the network's two curves to the times at which notes start and end."""

from dataclasses import dataclass

from realtime.hearing.frames import FRAME_SECONDS

ONSET_THRESHOLD = 0.43
_FADED = 0.4
SHORTEST_NOTE = 0.05
_CLOSEST_ONSETS = 0.075
_LONGEST_BREAK = 0.06
_BEFORE_A_SLIDE = 0.25  # any sooner, it is a scoop


@dataclass
class NoteSpan:
    onset: float
    strength: float
    """The onset's peak. Without one, it is the threshold for a slide and 0 for a note that faded in."""
    offset: float | None = None


class Boundaries:
    """Collects each note's onset and offset in `spans`. Only the last can be open, and a closed one never changes."""

    def __init__(self) -> None:
        self.spans: list[NoteSpan] = []
        self.frames = 0
        self._onsets = (0.0, 0.0)
        self._valley = 0.0
        self._sounding = 0.0
        self._loud_frames = 0
        self._quiet_since: float | None = None

    @property
    def now(self) -> float:
        return (self.frames - 1) * FRAME_SECONDS

    @property
    def _open(self) -> NoteSpan | None:
        return self.spans[-1] if self.spans and self.spans[-1].offset is None else None

    def step(self, onset: float, sounding: float, slide: bool) -> None:
        self.frames += 1
        before, peak = self._onsets
        if peak > ONSET_THRESHOLD and before < peak >= onset:
            between = 0.5 * (onset - before) / (2 * peak - before - onset)
            self._start(max(0, self.now + (between - 1) * FRAME_SECONDS), peak)
        elif slide and (span := self._open) and self.now - span.onset > _BEFORE_A_SLIDE:
            self._start(self.now - FRAME_SECONDS / 2, ONSET_THRESHOLD)
        self._onsets = (peak, onset)
        self._valley = min(self._valley, onset)
        self._follow(sounding)
        self._sounding = sounding

    def close(self, time: float) -> None:
        if span := self._open:
            span.offset = time if self._quiet_since is None else min(time, self._quiet_since)
        self._quiet_since = None

    def _start(self, time: float, strength: float) -> None:
        span = self._open
        # Two peaks of one hump are one onset; so are a fade-in or a slide and the onset that soon follows it.
        joined = span and (span.strength <= ONSET_THRESHOLD or self._valley > 0.7 * min(strength, span.strength))
        if span and time - span.onset < (0.15 if joined else _CLOSEST_ONSETS):
            if strength > span.strength:
                span.onset, span.strength, self._quiet_since = time, strength, None
        else:
            self.close(time)
            self.spans.append(NoteSpan(time, strength))
        self._valley = strength

    def _follow(self, sounding: float) -> None:
        span = self._open
        self._loud_frames = self._loud_frames + 1 if sounding >= 0.5 else 0
        if span is None:
            if self._loud_frames > 5:
                self.spans.append(NoteSpan(max(0, self.now - (self._loud_frames - 0.5) * FRAME_SECONDS), 0))
        elif self._loud_frames > 4:  # any fewer may be the next note, whose onset is yet to peak
            self._quiet_since = None
        elif sounding < _FADED and self.now - span.onset > 0.04:
            if self._quiet_since is None:
                since = (_FADED - sounding) / (self._sounding - sounding) if self._sounding >= _FADED else 1
                self._quiet_since = self.now - since * FRAME_SECONDS
            if self.now - self._quiet_since > _LONGEST_BREAK:
                self.close(self.now)
