"""Two staves as MEI, which Verovio reads.

Verovio lines notes up by time, and sung lengths are not the target's. So each symbol is drawn with its own value, but
is given the time of its columns through MEI's `num` and `numbase`.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise
from xml.sax.saxutils import escape

from sungrecall.formats.notation.written import Clef, Signs
from sungrecall.report.staves.columns import Glyph, GlyphColumn, Head, SetBar
from sungrecall.report.staves.rhythm import DURATIONS, VALUES
from sungrecall.report.staves.spelling import in_signature, on_the_staff

HEADS = {"wrong_pitch": 'head.shape="diamond"', "extra": 'head.shape="x"', "missed": 'head.mod="paren"'}
ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}
TIES = {(False, False): "", (False, True): 'tie="i"', (True, True): 'tie="m"', (True, False): 'tie="t"'}
BLANK_BAR = '<space dur="1"/>'
OCTAVES = range(10)
TICKS = 48
"""In a quarter note."""
LONGEST_COLUMN = 4
BARS_REST_WIDTH = 10
"""In half spaces of the staff."""
LETTERS_A_NOTE = 3.5
"""So many letters are as wide as a note needs to be."""


def write_mei(bars: Sequence[SetBar], labels: Sequence[str], widest: float, prefix: str = "") -> str:
    """A bar that is wider than `widest` notes is cut into pieces, between which a line may break.

    With one label there is only the upper staff.
    """
    heads = [column.above.head for bar in bars for column in bar.columns if column.above and column.above.head]
    has_lyrics = any(head.syllable and head.syllable.text for head in heads)
    staves = _Staff(1, prefix, first_caption=1 + has_lyrics), _Staff(2, prefix, first_caption=1)
    body, signs = [], bars[0].signs
    for bar in bars:
        body.append(_changes(signs, bar.signs))
        clef, signs = _clef(bar.signs.clef) if bar.signs.clef != signs.clef else "", bar.signs
        for staff in staves:
            staff.begin_bar(signs.sharps or 0, is_barred=bool(bar.number))
        pieces = list(_pieces(bar.columns, widest, is_barred=bool(bar.number))) or [[]]
        for place, piece in enumerate(pieces):
            line = "invis" if place < len(pieces) - 1 else "end" if bar.is_last else "single"
            number = f"<mNum>{escape(bar.number)}</mNum>" if bar.number.strip("0") and not place else ""
            layers = [staff.layer(piece) for staff in staves] if piece else [_bars_rest(bar.resting), BLANK_BAR]
            content = "".join(
                f'<staff n="{n}"><layer n="1">{"" if place else clef}{layer}</layer></staff>'
                for n, layer in enumerate(layers[: len(labels)], 1)
            )
            body.append(f'<measure metcon="false" right="{line}">{content}{number}</measure>')
    first, joined_by = bars[0].signs, 'symbol="bracket"' if len(labels) > 1 else ""
    definitions = "".join(
        f'<staffDef n="{n}" lines="5"><label>{label}</label><labelAbbr>{label}</labelAbbr>'
        f"{_clef(first.clef)}{_key(first)}{_meter(first)}</staffDef>"
        for n, label in enumerate(labels, 1)
    )
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><music><body><mdiv><score><scoreDef>'
        f'<staffGrp {joined_by} bar.thru="false">{definitions}</staffGrp></scoreDef>'
        f"<section>{''.join(body)}</section></score></mdiv></body></music></mei>"
    )


class _Staff:
    """Remembers the accidentals that are in force."""

    def __init__(self, number: int, prefix: str, first_caption: int) -> None:
        self._is_target, self._prefix, self._first_caption = number == 1, prefix, first_caption
        self._sharps, self._is_barred = 0, True
        self._altered: dict[tuple[str, int], int] = {}

    def begin_bar(self, sharps: int, *, is_barred: bool) -> None:
        self._sharps, self._is_barred, self._altered = sharps, is_barred, {}

    def layer(self, columns: list[GlyphColumn]) -> str:
        """A symbol lasts until the next on its staff."""
        glyphs = [column.above if self._is_target else column.below for column in columns]
        places = [place for place, glyph in enumerate(glyphs) if glyph]
        ticks = [sum(map(_ticks, columns[start:stop])) for start, stop in pairwise([0, *places, len(columns)])]
        present = _without_lone_tuplets(list(filter(None, glyphs)))
        symbols = [self._symbol(glyph, time) for glyph, time in zip(present, ticks[1:], strict=True)]
        beats = [columns[place].beat for place in places]
        layer = f'<space dur="4" {_ratio(Fraction(ticks[0], TICKS))}/>' if ticks[0] else ""
        for group in _brackets(present):
            tuplet = present[group.start].tuplet
            beamed = _beamed([(present[i], 0 if tuplet else beats[i], symbols[i]) for i in group])
            layer += f'<tuplet num="{tuplet.notes}" numbase="{tuplet.time}">{beamed}</tuplet>' if tuplet else beamed
        return layer

    def _symbol(self, glyph: Glyph, ticks: int) -> str:
        duration, dots = VALUES[glyph.value]
        own_time = Fraction(glyph.value) * (Fraction(glyph.tuplet.time, glyph.tuplet.notes) if glyph.tuplet else 1)
        timing = f'dur="{duration}" dots="{dots}" {_ratio(Fraction(ticks, TICKS) / own_time)}'
        if (head := glyph.head) is None:
            return f"<rest {timing}/>"
        letter, alteration, octave = on_the_staff(head.pitch, head.spelling)
        octave = min(max(octave, OCTAVES[0]), OCTAVES[-1])
        note = (
            f'<note type="{head.verdict} {head.name}" pname="{letter.lower()}" oct="{octave}" {timing} '
            f"{TIES[glyph.tied_back, glyph.tied_on]} {HEADS.get(head.verdict, '')}"
        )
        if glyph.tied_back:
            return f"{note}/>"
        accidental = self._accidental(letter, octave, alteration)
        return f'{note} xml:id="{self._prefix}{head.name}" {accidental}>{self._verses(head)}</note>'

    def _accidental(self, letter: str, octave: int, alteration: int) -> str:
        """It holds to the end of its bar. Where there are no bars, every altered note has its own."""
        usual = in_signature(letter, self._sharps)
        before, self._altered[letter, octave] = self._altered.get((letter, octave), usual), alteration
        is_needed = alteration != before or (alteration != usual and not self._is_barred)
        return f'accid="{ACCIDENTALS[alteration]}"' if is_needed else ""

    def _verses(self, head: Head) -> str:
        verses = [
            f'<verse n="{line}" type="caption"><syl>{_padded(caption) if self._is_target else caption}</syl></verse>'
            for line, caption in enumerate(head.captions, self._first_caption)
        ]
        if head.syllable and head.syllable.text:
            hyphen = 'wordpos="i" con="d"' if head.syllable.continues else ""
            text = escape(_padded(head.syllable.text))
            verses.insert(0, f'<verse n="1" type="lyric"><syl {hyphen}>{text}</syl></verse>')
        return "".join(verses)


def _ticks(column: GlyphColumn) -> int:
    glyph = column.above or column.below
    return max(1, round(TICKS * min(glyph.length if glyph else 0, LONGEST_COLUMN)))


def _ratio(stretch: Fraction) -> str:
    return "" if stretch == 1 else f'num="{stretch.denominator}" numbase="{stretch.numerator}"'


def _brackets(glyphs: Sequence[Glyph]) -> Iterator[range]:
    """Runs that are under one tuplet's bracket, or under none. One that the file does not open ends once it is full."""
    start, filled = 0, 0.0
    for place, glyph in enumerate(glyphs):
        open_tuplet, tuplet = glyphs[start].tuplet, glyph.tuplet
        if open_tuplet and tuplet:
            is_full = not open_tuplet.opens and place - start > 1 and filled / tuplet.notes in DURATIONS
            ends = tuplet.opens or is_full or tuplet[:2] != open_tuplet[:2]
        else:
            ends = open_tuplet != tuplet
        if ends and place > start:
            yield range(start, place)
            start, filled = place, 0
        filled += glyph.value
    if glyphs:
        yield range(start, len(glyphs))


def _without_lone_tuplets(glyphs: list[Glyph]) -> list[Glyph]:
    """A bracket over one symbol, which is what a singer may leave of a triplet, would only be a stray number."""
    lone = {group.start for group in _brackets(glyphs) if len(group) == 1}
    return [replace(glyph, tuplet=None) if place in lone else glyph for place, glyph in enumerate(glyphs)]


def _beamed(symbols: list[tuple[Glyph, int | None, str]]) -> str:
    """Each glyph comes with its beat and its MEI."""
    text = ""
    for beat, run in groupby(symbols, lambda symbol: symbol[1] if symbol[0].head and symbol[0].value < 1 else None):
        notes = [mei for _, _, mei in run]
        text += f"<beam>{''.join(notes)}</beam>" if beat is not None and len(notes) > 1 else "".join(notes)
    return text


def _pieces(columns: list[GlyphColumn], widest: float, *, is_barred: bool) -> Iterator[list[GlyphColumn]]:
    """A bar in even pieces, and music without bars note by note. Beats and tuplets stay whole if they fit."""
    places = [place for place, column in enumerate(columns) if column.above]
    glyphs = list(filter(None, (column.above for column in columns)))
    in_tuplets = {
        place
        for group in _brackets(glyphs)
        if glyphs[group.start].tuplet
        for place in range(places[group.start] + 1, places[group[-1]] + 1)
    }
    widths = list(map(_width, columns))
    even = sum(widths) / math.ceil(sum(widths) / widest or 1) if is_barred else 0
    start, width = 0, 0.0
    for place, column in enumerate(columns):
        is_joined = place in in_tuplets or (column.beat is not None and column.beat == columns[place - 1].beat)
        if place > start and (width + widths[place] > widest or (width >= even and not is_joined)):
            yield columns[start:place]
            start, width = place, 0
        width += widths[place]
    if columns:
        yield columns[start:]


def _width(column: GlyphColumn) -> float:
    """In notes."""
    heads = [glyph.head for glyph in (column.above, column.below) if glyph and glyph.head]
    texts = [text for head in heads for text in (*head.captions, _padded(head.syllable.text) if head.syllable else "")]
    return max(1, max(map(len, texts), default=0) / LETTERS_A_NOTE)


def _padded(text: str) -> str:
    """Verovio takes every letter that it has no metrics for to be narrow, so wide ones bring their own room."""
    unknown = [letter for letter in text if not letter.isascii() and not _is_plain_but_for_accent(letter)]
    spaces = sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1 if letter.isupper() else 0.6 for letter in unknown
    )
    return text + "\u00a0" * math.ceil(spaces)


def _is_plain_but_for_accent(letter: str) -> bool:
    base = unicodedata.normalize("NFD", letter)[0]
    return (base.isascii() and base.islower()) or bool(unicodedata.combining(letter))


def _bars_rest(count: int) -> str:
    return "<mRest/>" if count == 1 else f'<multiRest num="{count}" block="true" width="{BARS_REST_WIDTH}vu"/>'


def _changes(before: Signs, after: Signs) -> str:
    changes = (_key(after) if after.sharps != before.sharps else "") + (
        _meter(after) if after.meter != before.meter else ""
    )
    return changes and f"<scoreDef>{changes}</scoreDef>"


def _key(signs: Signs) -> str:
    sharps = signs.sharps or 0
    return f'<keySig sig="{abs(sharps)}{"s" if sharps > 0 else "f" if sharps else ""}"/>'


def _meter(signs: Signs) -> str:
    if (meter := signs.meter) is None:
        return ""
    symbol = meter.symbol and f'sym="{meter.symbol}"'
    return f'<meterSig count="{meter.beats}" unit="{meter.unit}" {symbol}/>'


def _clef(clef: Clef | None) -> str:
    if clef is None:
        return ""
    place = "above" if clef.octaves > 0 else "below"
    octaves = f'dis="{1 + 7 * abs(clef.octaves)}" dis.place="{place}"' if clef.octaves else ""
    return f'<clef shape="{clef.shape}" line="{clef.line}" {octaves}/>'
