"""The notation of a melody that was taken from written bars: which of their notes and rests it is made of."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter

from scoring.notes import Notes
from sungrecall.formats.notation.bars import TIE_GAP, Bar, PlayedBar, VoiceKey, WrittenNote, WrittenRest
from sungrecall.formats.notation.written import MOST_SYMBOLS, Measure, Notation, Signs, Spelt, Syllable, Symbol

SHORTEST_REST = 0.03
"""Quarter notes. A shorter gap comes of a file's rounding."""


def notate(
    timeline: list[PlayedBar], seconds: Callable[[float], float], voices: Collection[VoiceKey], melody: Notes
) -> Notation | None:
    """`melody` is the top line of these voices, so their other notes are passed over."""
    sounding = melody.tolist()
    measures: list[Measure] = []
    spelt: list[Spelt] = []
    own: dict[int, tuple[list[WrittenNote], list[WrittenRest]]] = {}
    times_played: Counter[int] = Counter()
    signs, size = Signs(), 0
    for start, bar, turn in timeline:
        if not bar.length:
            continue
        if id(bar) not in own:
            own[id(bar)] = _of_voices(bar, voices)
        notes, rests = own[id(bar)]
        size += 1 + len(notes) + len(rests)
        if size > MOST_SYMBOLS:
            return None

        verses = {verse for note in notes for verse in note.lyrics or ()}
        verse = turn if turn in verses else min(verses, default=0)
        heads: list[tuple[WrittenNote, int]] = []
        for note in notes:
            onset, index = seconds(start + note.position), len(spelt)
            if index < len(sounding) and _starts(sounding[index], onset, note.pitch):
                quarter = (seconds(start + note.position + note.length) - onset) / note.length
                syllable: Syllable | None = (note.lyrics or {}).get(verse)
                spelt.append(Spelt(note.pitch - note.shift, note.spelling, syllable, len(measures), quarter))
                heads.append((note, index))
            elif index and _holds(sounding[index - 1], onset, note.pitch) and _is_free(note, heads):
                heads.append((note, index - 1))

        signs = notes[0].signs if notes else rests[0].signs if rests else signs
        times_played[id(bar)] += 1
        measures.append(Measure(bar.number, signs, list(_symbols(heads, rests, bar.length)), times_played[id(bar)]))
    return Notation(measures, spelt) if len(spelt) == len(sounding) else None


def _of_voices(bar: Bar, voices: Collection[VoiceKey]) -> tuple[list[WrittenNote], list[WrittenRest]]:
    in_order = attrgetter("position")
    return (
        sorted((note for note in bar.notes if note.voice in voices), key=in_order),
        sorted((rest for rest in bar.rests if rest.voice in voices), key=in_order),
    )


def _starts(note: list[float], time: float, pitch: float) -> bool:
    return abs(note[0] - time) < TIE_GAP and abs(note[2] - pitch) < TIE_GAP


def _holds(note: list[float], time: float, pitch: float) -> bool:
    return note[0] < time < note[1] - TIE_GAP and abs(note[2] - pitch) < TIE_GAP


def _is_free(note: WrittenNote, heads: list[tuple[WrittenNote, int]]) -> bool:
    """Whether the last head has ended. If not, this note is another voice's unison."""
    return not heads or note.position > heads[-1][0].position + heads[-1][0].length - SHORTEST_REST


def _symbols(heads: list[tuple[WrittenNote, int]], rests: list[WrittenRest], length: float) -> Iterator[Symbol]:
    """A whole bar. Its gaps are filled by the rests that were written there, and what is left by plain ones."""
    starts = [*(note.position for note, _ in heads), length]
    waiting, now = rests[::-1], 0.0
    for place, start in enumerate(starts):
        while waiting and waiting[-1].position < start:
            rest = waiting.pop()
            if rest.position > now - SHORTEST_REST and rest.position + rest.length < start + SHORTEST_REST:
                yield from _plain_rest(rest.position - now)
                yield Symbol(rest.length, tuplet=rest.tuplet)
                now = rest.position + rest.length
        yield from _plain_rest(start - now)
        if place < len(heads):
            note, index = heads[place]
            now = min(start + note.length, starts[place + 1])
            yield Symbol(now - start, index, note.tuplet)


def _plain_rest(length: float) -> list[Symbol]:
    return [Symbol(length)] if length > SHORTEST_REST else []
