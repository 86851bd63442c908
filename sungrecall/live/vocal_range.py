"""Finds a singer's comfortable range, and moves a melody into it."""

import re
import threading
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from numpy.typing import ArrayLike

from realtime.audio.capture import Capture, check_channel
from realtime.audio.sources import Source
from realtime.hearing.trackers import DEFAULT_TRACKER
from realtime.hearing.transcription import Heard, SungNote
from scoring.errors import InputError
from scoring.notes import Notes, midi_to_name
from sungrecall.formats.targets import read_target
from sungrecall.live.events import OnEvent, PhaseBegan, ignore
from sungrecall.live.listener import Listener, warm_up
from sungrecall.trial.trial import Trial

HELD = 0.7
"""Seconds that a note must last to count as held."""
PAUSE = 0.6
"""Seconds of silence that part the low note from the high one."""
PATIENCE = 15.0
"""Seconds that the singer has for each."""
NARROWEST = 4
"""Semitones. A smaller range means that the task was not understood."""

PROBLEMS = {
    "no_signal": "No signal: check the microphone's permission, and that it is not muted.",
    "no_note": "Two held notes were not heard. Hold a low note for two seconds, take a breath, then hold a high one.",
    "too_narrow": "The two notes were nearly the same. Sing as low as is comfortable, and then as high.",
    "aborted": "The sound device failed. Check its cable, and try again.",
}


class RangeError(InputError):
    def __init__(self, code: str) -> None:
        super().__init__(PROBLEMS[code])
        self.code = code


@dataclass(frozen=True)
class VocalRange:
    """In MIDI pitch."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{midi_to_name(self.low)}-{midi_to_name(self.high)}"

    def transposition(self, target: str | Path | ArrayLike) -> int:
        """The whole semitones that put the middle of the melody's compass in the middle of the range."""
        return transposition_into(read_target(target), self)


def parse_range(text: str) -> VocalRange:
    """From two note names, as in "A2-E4"."""
    names = re.fullmatch(r"\s*([A-G][#b♯♭]?\d)\s*(?:-|–|to|,|:|\s)\s*([A-G][#b♯♭]?\d)\s*", text, re.IGNORECASE)
    if not names:
        raise InputError(f"A range is two note names, such as A2-E4, and not {text!r}. `sungrecall range` finds it.")
    return VocalRange(*sorted(read_target(" ".join(names.groups()))[:, 2].tolist()))


def transposition_into(target: Notes, vocal_range: VocalRange) -> int:
    return round(float(vocal_range.low + vocal_range.high - target[:, 2].min() - target[:, 2].max()) / 2)


def find_range(
    source: Source, *, channel: int | None = None, on_event: OnEvent = ignore, stop: threading.Event | None = None
) -> VocalRange:
    """Ask for a comfortably low note and then a comfortably high one."""
    warm_up(DEFAULT_TRACKER)
    phrases = _Phrases()
    with source.open() as stream:
        check_channel(stream, channel)
        # Talk has no held notes anyway. A growl at the bottom of a range must count, and so must a player's notes.
        listener = Listener(stream.rate, Trial(any_sound=True, channel=channel), on_event, stream.piece)
        capture = Capture(stream, limit=4 * PATIENCE, stop=stop)
        asked, asked_at = None, 0.0
        with capture.running() as blocks:
            for _, heard in chain.from_iterable(map(listener.listen, blocks)):
                phrases.add(heard, listener.seconds)
                if len(phrases.pitches) >= 2 or listener.seconds > max(asked_at, phrases.last_held) + PATIENCE:
                    capture.end.set()
                elif asked != (asked := "high" if phrases.pitches else "low"):
                    on_event(PhaseBegan(listener.now, asked))
                    asked_at = listener.seconds
    phrases.add(listener.flush(), float("inf"))
    on_event(PhaseBegan(listener.now, "done"))

    if len(phrases.pitches) < 2:
        raise RangeError("aborted" if stream.fault else "no_note" if listener.any_signal else "no_signal")
    low, high = sorted(phrases.pitches[:2])
    if high - low < NARROWEST:
        raise RangeError("too_narrow")
    return VocalRange(round(low, 2), round(high, 2))


class _Phrases:
    """The pitch of the longest held note in each breath, since people slide about before they settle."""

    def __init__(self) -> None:
        self.pitches: list[float] = []
        self.last_held = 0.0
        self._longest: SungNote | None = None
        self._sounding: set[int] = set()
        self._last_offset = 0.0

    def add(self, heard: Heard, now: float) -> None:
        self._sounding.difference_update(heard.withdrawn)
        for note in heard.notes:
            if not note.final:
                self._sounding.add(note.index)
                continue
            self._sounding.discard(note.index)
            self._last_offset = note.offset
            if _length(note) >= (_length(self._longest) if self._longest else HELD):
                self._longest, self.last_held = note, note.offset
        if self._longest and not self._sounding and now > self._last_offset + PAUSE:
            self.pitches.append(self._longest.pitch)
            self._longest = None


def _length(note: SungNote) -> float:
    return note.offset - note.onset
