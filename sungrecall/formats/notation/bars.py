"""Written bars played out: repeats unfolded, ties joined and beats turned into seconds.

These hold for any score. `musicxml.py`, `abc.py` and `kern.py` list what is particular to each format.

Followed: ties, rests, pickup bars and tuplets; repeats with their endings; one D.C. or D.S., to its Fine or its coda;
tempo marks, or 120 if there is none; transposing parts.

Left out: grace notes, ornaments, tremolos, fermatas, articulation, words such as "rit.", and chord symbols.

Refused by name: a second jump; signs that only imply a jump; a segno within a bar; a repeat count that is only in
words; nested repeats; endings that don't match their repeats.

Keys, meters, clefs and lyrics are kept for the sheet music. One that can't be understood is left out there, unless the
notes depend on it, as they do on ABC's K: and M:.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.limits import MAX_PARTS, MAX_PLAYED, check_count, check_limit
from sungrecall.formats.notation.written import PICKUP, Signs, Syllable, Tuplet

DEFAULT_TEMPO = 120.0
MAX_TEMPO = 10_000
DECIMALS = 9
"""Rounding to these makes three thirds of a beat end where the next beat starts."""
TIE_GAP = 1e-6
VoiceKey = tuple[str, str]
"""A part, and a voice within it."""


@dataclass(slots=True)
class WrittenNote:
    voice: VoiceKey
    position: float
    """Quarter notes from the bar line."""
    length: float
    pitch: float
    tied: bool
    """Whether it is held into the next note of its pitch."""
    spelling: int
    shift: float
    """Semitones by which it sounds higher than it is spelt."""
    signs: Signs
    tuplet: Tuplet | None
    lyrics: dict[int, Syllable] | None = None
    """By verse."""
    is_small: bool = False


@dataclass(slots=True)
class WrittenRest:
    voice: VoiceKey
    position: float
    length: float
    signs: Signs
    tuplet: Tuplet | None


class Placed(NamedTuple):
    where: str
    """In the file, for a message."""
    position: float | None
    """In its bar. None if even the bar is not known."""


class Jump(NamedTuple):
    """A da capo or dal segno, by the indices of its bars."""

    after: int
    again: range
    coda: range
    with_repeats: bool


@dataclass(slots=True)
class Bar:
    length: float = 0.0
    notes: list[WrittenNote] = field(default_factory=list)
    rests: list[WrittenRest] = field(default_factory=list)
    number: str = ""
    tempos: dict[float, float] = field(default_factory=dict)
    """Quarter notes a minute, by the position from which they hold."""
    opens_repeat: bool = False
    plays: int = 1
    """More than 1 if the bar ends with a repeat sign."""
    endings: frozenset[int] = frozenset()
    """The passes on which it is played, if it lies under a numbered bracket."""
    words: dict[str, Placed] = field(default_factory=dict)
    """Directions to the player, with signs spelt out."""


class PlayedBar(NamedTuple):
    start: float
    """Quarter notes from the beginning."""
    bar: Bar
    turn: int
    """Which pass of its repeat this is."""


class PlayedScore(NamedTuple):
    voices: dict[VoiceKey, Notes]
    """The sounding notes of each."""
    timelines: list[list[PlayedBar]]
    """One for each staff."""
    seconds: Callable[[float], float]
    """From quarter notes."""


def play(staves: list[list[Bar]], jump: Jump | None, source: object) -> PlayedScore:
    """Staves start together, and a tempo mark on one holds for all."""
    size = 0
    timelines: list[list[PlayedBar]] = []
    for bars in staves:
        timelines.append([])
        start = 0.0
        for bar, turn, is_played in _unfold(bars, jump, source):
            size += 1 + is_played * (len(bar.notes) + len(bar.tempos))
            check_limit(size, MAX_PLAYED, "notes and bars once its repeats are played", source)
            if is_played:
                timelines[-1].append(PlayedBar(start, bar, turn))
                start += bar.length
    seconds = _clock(timelines, source)

    voices: dict[VoiceKey, list[list[float]]] = defaultdict(list)
    held: dict[tuple[str, float], list[float]] = {}
    for start, bar, _ in (entry for timeline in timelines for entry in timeline):
        for note in sorted(bar.notes, key=attrgetter("position")):
            end = min(note.position + note.length, bar.length)  # a chord's later notes may claim more
            onset, offset = seconds(start + note.position), seconds(start + end)
            sounding = held.pop((note.voice[0], note.pitch), None)
            if sounding and abs(sounding[1] - onset) < TIE_GAP:
                sounding[1] = offset
            else:
                sounding = [onset, offset, note.pitch]
                voices[note.voice].append(sounding)
                check_count(len(voices[note.voice]), source)
            if note.tied:
                held[note.voice[0], note.pitch] = sounding
    check_limit(len(voices), MAX_PARTS, "voices", source)
    rounded = {voice: in_onset_order(np.round(notes, DECIMALS)) for voice, notes in voices.items()}
    return PlayedScore(rounded, timelines, seconds)


def number_bars(bars: list[Bar]) -> None:
    """A short first bar is the pickup, and both halves of a bar that a repeat sign cuts have one number."""
    number, room = 0, 0.0
    for index, bar in enumerate(bars):
        contents: list[WrittenNote | WrittenRest] = [*bar.notes[:1], *bar.rests[:1]]
        meter = contents[0].signs.meter if contents else None
        full = meter.length if meter else bar.length or 1
        if not index and bar.length < full - TIE_GAP:
            bar.number = PICKUP
        elif bar.length < room + TIE_GAP:
            bar.number, room = str(number), 0
        else:
            bar.number, room = str(number + 1), full - bar.length
            number += 1 if bar.notes else max(1, round(bar.length / full))  # one sign may rest for many bars


def in_onset_order(notes: Notes) -> Notes:
    """Notes that start together are ordered by offset, then by pitch."""
    return notes[np.lexsort(notes.T[::-1])]


def _clock(timelines: list[list[PlayedBar]], source: object) -> Callable[[float], float]:
    """Seconds from quarter notes."""
    tempos: dict[float, float] = {}
    for timeline in timelines:
        marks = {round(start + at, DECIMALS): tempo for start, bar, _ in timeline for at, tempo in bar.tempos.items()}
        for place, tempo in marks.items():
            if not 1 / MAX_TEMPO < tempo < MAX_TEMPO:
                raise InputError(f"{source} has a tempo of {tempo:g} quarter notes a minute.")
            if tempos.setdefault(place, tempo) != tempo:
                raise InputError(f"{source} gives its voices different tempos at the same time.")
    tempos.setdefault(0.0, DEFAULT_TEMPO)
    places = sorted(tempos)
    elapsed = [0.0, *accumulate((following - place) * 60 / tempos[place] for place, following in pairwise(places))]

    def seconds(quarters: float) -> float:
        i = bisect_right(places, quarters) - 1
        return elapsed[i] + (quarters - places[i]) * 60 / tempos[places[i]]

    return seconds


def _unfold(bars: list[Bar], jump: Jump | None, source: object) -> Iterator[tuple[Bar, int, bool]]:
    """Each bar that a player comes to, the turn, and whether it is played or passed over as another's ending."""
    _refuse_nested_repeats(bars, source)
    steps = _with_repeats(bars, range(jump.after + 1 if jump else len(bars)), source)
    if jump:
        again = _with_repeats(bars, jump.again, source) if jump.with_repeats else _straight_through(bars, jump.again)
        steps = chain(steps, again, _with_repeats(bars, jump.coda, source))
    unplayed = {index for index, bar in enumerate(bars) if bar.notes}
    for index, turn, is_played in steps:
        yield bars[index], turn, is_played
        if is_played:
            unplayed.discard(index)
    if unplayed:
        passes = bars[min(unplayed)].endings
        what = f"an ending {min(passes)} that no repeat sign" if passes else "bars that its da capo or dal segno never"
        raise InputError(f"{source} has {what} leads to. Write the repeat out.")


def _with_repeats(bars: list[Bar], stretch: range, source: object) -> Iterator[tuple[int, int, bool]]:
    index = opening = stretch.start
    turn = 1
    while index < min(stretch.stop, len(bars)):
        bar = bars[index]
        leaves_endings = index > opening and bars[index - 1].endings and not bar.endings
        if index != opening and (bar.opens_repeat or leaves_endings):
            opening, turn = index, 1
        is_played = not bar.endings or turn in bar.endings
        yield index, turn, is_played
        index += 1
        if not is_played or bar.plays <= 1:
            continue
        if bar.endings and 1 not in bar.endings and not _has_ending(bars, index - 1, turn + 1):
            raise InputError(f"{source} has a repeat sign that closes its last ending. Write the repeat out.")
        if bar.endings or turn < bar.plays:
            index, turn = opening, turn + 1
        else:
            opening, turn = index, 1


def _straight_through(bars: list[Bar], stretch: range) -> Iterator[tuple[int, int, bool]]:
    """After a jump no repeat is taken, so of several endings only the last is played. It has the second verse."""
    for _, group in groupby(stretch, lambda index: bool(bars[index].endings)):
        run = list(group)
        last_pass = max((number for index in run for number in bars[index].endings), default=None)
        is_only_first = last_pass == 1 and run[-1] + 1 < stretch.stop and bars[run[-1]].plays > 1
        for index in run:
            yield index, 2, last_pass is None or (last_pass in bars[index].endings and not is_only_first)


def _has_ending(bars: list[Bar], index: int, turn: int) -> bool:
    """Whether the run of endings around a bar has one for this turn."""
    for indices in (range(index, len(bars)), range(index, -1, -1)):
        for other in indices:
            if turn in bars[other].endings:
                return True
            if not bars[other].endings:
                break
    return False


def _refuse_nested_repeats(bars: list[Bar], source: object) -> None:
    """A sign left without its partner is common, and plain. Two openings and then two closings are not."""
    depth, inner_closed = 0, False
    for bar in bars:
        if bar.opens_repeat:
            depth, inner_closed = 1 if inner_closed else depth + 1, False
        if bar.plays > 1 and not (bar.endings and 1 not in bar.endings):
            if inner_closed:
                raise InputError(f"{source} has a repeat within a repeat. Write one of them out.")
            depth, inner_closed = 0, depth > 1
