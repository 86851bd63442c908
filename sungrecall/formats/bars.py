"""Written bars played out: repeats unfolded, ties joined and beats turned into seconds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.limits import MAX_NOTES, check_count

DEFAULT_TEMPO = 120.0


@dataclass
class WrittenNote:
    voice: tuple[str, str]
    """The part, and the voice within it."""
    position: Fraction
    """Quarter notes from the bar line."""
    length: Fraction
    pitch: float
    tied: bool = False
    """Whether it is held into the next note of its pitch."""


@dataclass
class Bar:
    length: Fraction = Fraction(0)
    notes: list[WrittenNote] = field(default_factory=list)
    tempos: dict[Fraction, float] = field(default_factory=dict)
    """Quarter notes a minute, by the position from which they hold."""
    opens_repeat: bool = False
    plays: int = 1
    """More than 1 if the bar ends with a repeat sign."""
    endings: frozenset[int] = frozenset()
    """The passes on which it is played, if it lies under a numbered bracket."""


def play(bars: list[Bar], source: object) -> dict[tuple[str, str], Notes]:
    """The sounding notes of each voice."""
    voices: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    held: dict[tuple[str, float], list[float]] = {}
    now, tempo = 0.0, DEFAULT_TEMPO
    for bar in _unfold(bars, source):
        tempos = {Fraction(0): tempo} | bar.tempos
        marks = sorted({*tempos, bar.length})
        seconds = [now]
        for mark, following in zip(marks, [*marks[1:], marks[-1]], strict=True):
            tempo = tempos.get(mark, tempo)
            if not 0 < tempo < 10_000:
                raise InputError(f"{source} has a tempo of {tempo:g} quarter notes a minute.")
            seconds.append(seconds[-1] + float(following - mark) * 60 / tempo)
        places = [float(mark) for mark in marks]
        for note in sorted(bar.notes, key=lambda note: note.position):
            span = np.interp([float(note.position), float(note.position + note.length)], places, seconds[:-1])
            onset, offset = span.round(9).tolist()
            sounding = held.pop((note.voice[0], note.pitch), None)
            if sounding and abs(sounding[1] - onset) < 1e-6:
                sounding[1] = offset
            else:
                sounding = [onset, offset, note.pitch]
                voices[note.voice].append(sounding)
                check_count(len(voices[note.voice]), source)
            if note.tied:
                held[note.voice[0], note.pitch] = sounding
        now = seconds[marks.index(bar.length)]
    return {voice: np.array(sorted(notes)) for voice, notes in voices.items()}


def _unfold(bars: list[Bar], source: object) -> Iterator[Bar]:
    index = opening = 0
    turn = 1
    for _ in range(5 * MAX_NOTES):
        if index == len(bars):
            return
        bar = bars[index]
        leaves_endings = index > opening and bars[index - 1].endings and not bar.endings
        if index != opening and (bar.opens_repeat or leaves_endings):
            opening, turn = index, 1
        index += 1
        if bar.endings and turn not in bar.endings:
            continue
        yield bar
        if bar.plays > 1 and (bar.endings or turn < bar.plays):
            index, turn = opening, turn + 1
        elif bar.plays > 1:
            opening, turn = index, 1
    raise InputError(f"{source} has more than the limit of {5 * MAX_NOTES:,} bars once its repeats are played.")
