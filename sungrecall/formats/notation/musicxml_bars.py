"""MusicXML's measures, read into bars that all the parts share."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from xml.etree.ElementTree import Element

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_PARTS, MAX_VOICE_NOTES, check_count, check_limit
from sungrecall.formats.notation.bars import DECIMALS, Bar, Placed, WrittenNote, WrittenRest
from sungrecall.formats.notation.musicxml_signs import StaffSigns, lyrics_of, tuplet_of
from sungrecall.formats.notation.musicxml_tempo import equates_note_values, printed_tempo
from sungrecall.formats.notation.written import spelling_of
from sungrecall.formats.quoting import excerpt, printable
from sungrecall.formats.values import STEPS

SOUND_JUMPS = {
    "dacapo": "D.C.",
    "dalsegno": "D.S.",
    "tocoda": "To Coda",
    "fine": "Fine",
    "segno": "segno",
    "coda": "coda",
}
SHORTHANDS = {"measure-repeat": "a measure repeat", "beat-repeat": "a beat repeat"}
LARGEST = 1e9
"""No number in a score comes near this, and sums of such numbers stay finite."""
MOST_PASSES = 99
LONGEST_BAR_NUMBER = 8
LONGEST_DIRECTION = 1_000
"""Characters. Anything longer is prose, such as further verses."""
Place = tuple[int, float]
"""A bar's index, and a position in it."""


@dataclass
class Score:
    source: object
    bars: list[Bar] = field(default_factory=list)
    sounded_tempos: dict[Place, float] = field(default_factory=dict)
    """Those given for playback, which overrule the printed ones."""
    modulations: dict[Place, str] = field(default_factory=dict)
    """Where in the file each is."""
    meter_lengths: dict[int, float] = field(default_factory=dict)
    """By index, how long a bar lasts if no part has anything in it."""

    def bar(self, index: int) -> Bar:
        while len(self.bars) <= index:
            self.bars.append(Bar())
        return self.bars[index]

    def finish(self) -> list[Bar]:
        """The bars, with what could be settled only once every part was read."""
        for place, where in self.modulations.items():
            if place not in self.sounded_tempos and place[1] not in self.bars[place[0]].tempos:
                raise InputError(f"{where} has a metric modulation or swing mark. Give the tempo as a number.")
        for (index, position), tempo in self.sounded_tempos.items():
            self.bars[index].tempos[position] = tempo
        for index, length in self.meter_lengths.items():
            self.bars[index].length = self.bars[index].length or length
        self._extend_short_endings()
        return self.bars

    def _extend_short_endings(self) -> None:
        """Engravers may draw a long first ending's bracket over one bar. It lasts until the sign before the second."""
        passes: frozenset[int] = frozenset()
        unmarked: list[Bar] = []
        for bar, following in pairwise(self.bars):
            if bar.endings or bar.opens_repeat:
                passes, unmarked = bar.endings, []
            else:
                unmarked.append(bar)
            if bar.plays > 1:
                if 1 in passes and following.endings and not passes & following.endings:
                    for other in unmarked:
                        other.endings = passes
                passes, unmarked = frozenset(), []


class PartReader:
    """Carries what one bar of a part leaves in force for the next."""

    def __init__(self, part: str, score: Score) -> None:
        self.unfollowed = ""
        self._index = -1
        self._part, self._score = part, score
        self._number = ""
        self._divisions = 1.0
        self._meter_length = 0.0
        self._transpositions: dict[str | None, float] = {}
        """By staff, or under None for all of them."""
        self._signs = StaffSigns()
        self._styles: set[str] = set()
        self._endings: frozenset[int] = frozenset()
        self._note_counts: Counter[str] = Counter()
        self._tie_counts: Counter[str] = Counter()

    @property
    def where(self) -> str:
        return f"{self._score.source}, {self._bar_name}"

    @property
    def _bar_name(self) -> str:
        return f"bar {excerpt(self._number) or self._index + 1}"

    def read(self, measure: Element, number: str) -> None:
        """Anything malformed raises ValueError, KeyError or ArithmeticError."""
        self._index, self._number = self._index + 1, number
        bar = self._score.bar(self._index)
        bar.endings |= self._endings
        bar.number = bar.number or printable(number[:LONGEST_BAR_NUMBER]) or str(self._index + 1)
        position = onset = 0.0
        for element in measure:
            match element.tag:
                case "note" if element.find("grace") is None:
                    length = self._length(element)
                    if length <= 0:
                        raise ValueError(length)
                    if element.find("chord") is None:
                        onset, position = position, position + length
                    self._read_note(element, bar, onset, length)
                case "backup":
                    position = max(0.0, position - self._length(element))
                case "forward":
                    position = max(0.0, position + self._length(element))
                case "attributes":
                    self._read_attributes(element)
                case "direction" | "sound":
                    self._read_direction(element, bar, position)
                case "barline":
                    self._read_barline(element, bar, position)
            bar.length = max(bar.length, position)
        if not position and self._meter_length and measure.get("implicit") != "yes":
            self._score.meter_lengths[self._index] = self._meter_length
        for style in self._styles & SHORTHANDS.keys():
            # The sign is only for print: the file must hold the repeated notes too, but some programs leave them out.
            if measure.find("note/pitch") is None or (style == "beat-repeat" and measure.find("forward") is not None):
                self._refuse(f"{SHORTHANDS[style]} without its notes")

    def _refuse(self, feature: str) -> None:
        self.unfollowed = self.unfollowed or f"{feature} in {self._bar_name}"

    def _length(self, element: Element) -> float:
        return _number(element.findtext("duration", "0")) / self._divisions

    def _read_attributes(self, attributes: Element) -> None:
        self._signs.read(attributes)
        if divisions := attributes.findtext("divisions"):
            self._divisions = _number(divisions)
            if self._divisions < 1 / LARGEST:
                raise ValueError(divisions)
        if (time := attributes.find("time")) is not None:
            self._meter_length = _meter_length(time)
        for transpose in attributes.findall("transpose"):
            octaves = _number(transpose.findtext("octave-change", "0"))
            if (staff := transpose.get("number")) is None:
                self._transpositions.clear()
            self._transpositions[staff] = _number(transpose.findtext("chromatic", "0")) + 12 * octaves
        for style in attributes.findall("measure-style/*"):
            if style.get("type") == "start" and style.tag in (*SHORTHANDS, "slash"):
                self._styles.add(style.tag)
            else:
                self._styles.discard(style.tag)

    def _read_note(self, note: Element, bar: Bar, onset: float, length: float) -> None:
        written = note.find("pitch")
        voice, staff = note.findtext("voice", "1").strip(), note.findtext("staff", "1").strip()
        signs, tuplet = self._signs.on(staff), tuplet_of(note)
        if written is None or note.find("cue") is not None:
            bar.rests.append(WrittenRest((self._part, voice), onset, length, signs, tuplet))
            return
        ties = [*note.iter("tie"), *note.iter("tied")]
        if any("time-only" in element.attrib for element in (note, *ties)):
            self._refuse("a note or tie for only some passes of a repeat")
        if "slash" in self._styles or note.findtext("notehead") == "slash":
            self._refuse("slashes in place of pitches")
        step, alteration = written.findtext("step", "").strip(), _number(written.findtext("alter", "0"))
        shift = self._transpositions.get(staff, self._transpositions.get(None, 0))
        pitch = 12 * (_number(written.findtext("octave", "")) + 1) + STEPS[step] + alteration + shift
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        self._note_counts[voice] += 1
        self._tie_counts[voice] += tied
        check_count(self._note_counts[voice] - self._tie_counts[voice], self._score.source)
        check_limit(self._note_counts[voice], MAX_VOICE_NOTES, "notes in a voice", self._score.source)
        check_limit(len(self._note_counts), MAX_PARTS, "voices", self._score.source)
        lyrics = lyrics_of(note) or None
        if not lyrics and bar.notes and note.find("chord") is not None:  # only a chord's first note has its words
            lyrics = bar.notes[-1].lyrics
        spelling = spelling_of(step, round(alteration))
        is_small = note.find("type[@size='cue']") is not None or note.find("notehead[@font-size='small']") is not None
        bar.notes.append(
            WrittenNote(
                (self._part, voice), onset, length, pitch, tied, spelling, shift, signs, tuplet, lyrics, is_small
            )
        )

    def _read_direction(self, direction: Element, bar: Bar, position: float) -> None:
        pieces = [element.text or "" for element in direction.iter() if element.tag in ("words", "symbol", "rehearsal")]
        words = " ".join("".join(pieces)[:LONGEST_DIRECTION].split())  # a new font starts a piece, even within a word
        self._note_words([words, *(piece[:LONGEST_DIRECTION] for piece in pieces)], direction, bar, position)

        sounds = list(direction.iter("sound"))
        offsets = [offset for sound in sounds for offset in sound.findall("offset")]
        offsets += [offset for offset in direction.findall("offset") if offset.get("sound") == "yes"]
        if offsets:  # any other offset only moves the print
            position = max(0.0, position + _number(offsets[0].text or "") / self._divisions)
        position = round(position, DECIMALS)
        for sound in sounds:
            self._read_sound(sound, bar, position)
        if not any(sound.get("tempo") for sound in sounds):
            if tempo := printed_tempo(direction, words):
                bar.tempos[position] = tempo
            elif equates_note_values(direction):
                self._score.modulations[self._index, position] = self.where

    def _read_sound(self, sound: Element, bar: Bar, position: float) -> None:
        if tempo := _number(sound.get("tempo") or "0"):
            if "time-only" in sound.attrib:
                raise InputError(f"{self.where} has a tempo for only some passes of a repeat. Write the repeat out.")
            self._score.sounded_tempos[self._index, position] = tempo
        for swing in sound.findall("swing"):
            if swing.findtext("first") != swing.findtext("second"):
                raise InputError(f"{self.where} asks for swing. Write the rhythm out, or export the score as MIDI.")
        bar.opens_repeat |= sound.get("forward-repeat") == "yes"
        for attribute, words in SOUND_JUMPS.items():
            if attribute in sound.attrib and (attribute, sound.get(attribute)) != ("dacapo", "no"):
                bar.words.setdefault(words, Placed(self.where, position))

    def _note_words(self, texts: list[str], element: Element, bar: Bar, position: float) -> None:
        signs = [sign.tag for sign in element.iter() if sign.tag in ("segno", "coda")]
        for text in filter(None, texts + signs):
            bar.words.setdefault(text, Placed(self.where, position))

    def _read_barline(self, barline: Element, bar: Bar, position: float) -> None:
        side = barline.get("location")
        self._note_words([], barline, bar, {"left": 0, "middle": position}.get(side or "", LARGEST))
        for repeat in barline.findall("repeat"):
            if side == "middle":
                raise InputError(f"{self.where} has a repeat sign within the bar. Split the bar there.")
            if repeat.get("direction") == "forward":
                self._score.bar(self._index + (side == "right")).opens_repeat = True
            else:
                self._score.bar(max(0, self._index - (side == "left"))).plays = int(repeat.get("times", "2"))
        for ending in barline.findall("ending"):
            passes = _passes(ending.get("number", "")) or _passes(ending.text or "")
            starts = ending.get("type") == "start"
            if starts and not passes:
                raise InputError(f"{self.where} has an ending without a number.")
            bar.endings |= passes
            self._endings = passes if starts else frozenset()


def _number(text: str) -> float:
    number = float(text)
    if not abs(number) < LARGEST:
        raise ValueError(text)
    return number


def _meter_length(time: Element) -> float:
    """Quarter notes in a bar, or 0 if the signature is not a sum of fractions."""
    try:
        quarters = sum(
            4 * sum(map(_number, (beats.text or "").split("+"))) / max(1, _number(beat_type.text or ""))
            for beats, beat_type in zip(time.findall("beats"), time.findall("beat-type"), strict=True)
        )
    except ValueError:
        return 0.0
    return max(0.0, quarters)


def _passes(text: str) -> frozenset[int]:
    """`1, 2` or `1-3`."""
    spans = {(int(first), int(last or first)) for first, last in re.findall(r"(\d+)(?:\.? ?[-–] ?(\d+))?", text)}
    if any(last > MOST_PASSES for _, last in spans):
        raise ValueError(text)
    return frozenset(number for first, last in spans for number in range(first, last + 1))
