"""The recall set under the target, symbol by symbol and bar by bar."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sungrecall.formats.notation.written import PICKUP, Measure, Meter, Signs, Syllable, Symbol, Tuplet
from sungrecall.report.staves.rhythm import note_values
from sungrecall.report.staves.score import SheetMusic

ON_THE_BEAT = 0.02
"""Quarter notes by which rounding may bring a note before its beat."""


@dataclass(frozen=True)
class Head:
    """What all the tied symbols of one note share."""

    name: str
    pitch: int
    spelling: int
    verdict: str = "hit"
    syllable: Syllable | None = None
    captions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Glyph:
    """One note value on a staff. A rest has no head."""

    value: float
    tuplet: Tuplet | None
    head: Head | None
    tied_back: bool
    tied_on: bool

    @property
    def length(self) -> float:
        return self.value * self.tuplet.time / self.tuplet.notes if self.tuplet else self.value


@dataclass(frozen=True)
class GlyphColumn:
    above: Glyph | None
    below: Glyph | None
    beat: int | None = None
    """Short notes of one beat are beamed. None is no beat."""


@dataclass
class SetBar:
    number: str
    signs: Signs
    columns: list[GlyphColumn] = field(default_factory=list)
    resting: int = 0
    """How many bars of rest it stands for, in place of any columns."""
    is_last: bool = False
    """Whether the melody ends in it."""


def glyphs_of(symbols: Iterable[Symbol], heads: Mapping[int, Head]) -> list[Glyph]:
    values = [(symbol.note, *value) for symbol in symbols for value in note_values(symbol)]
    last = {note: place for place, (note, _, _) in enumerate(values)}
    first = {note: place for place, (note, _, _) in reversed(list(enumerate(values)))}
    return [
        Glyph(value, tuplet, None, False, False)
        if note is None
        else Glyph(value, tuplet, heads[note], place > first[note], place < last[note])
        for place, (note, value, tuplet) in enumerate(values)
    ]


def shown_measures(score: SheetMusic, shown: range) -> list[Measure]:
    """The whole bars that hold these notes. Music without bars is cut at the notes themselves."""
    first, last = score.notes[shown[0]].measure, score.notes[shown[-1]].measure
    while last + 1 < len(score.measures) and _notes_in(score.measures[last + 1])[:1] == [shown[-1]]:
        last += 1
    measures = score.measures[first : last + 1]
    if measures[0].number:
        return measures
    symbols = measures[0].symbols
    inside = [place for place, symbol in enumerate(symbols) if symbol.note is not None and symbol.note in shown]
    return [measures[0]._replace(symbols=symbols[inside[0] : inside[-1] + 1])]


def set_bars(
    measures: Sequence[Measure], heads: Mapping[int, Head], opening: list[Glyph], sung: Mapping[str, list[Glyph]]
) -> list[SetBar]:
    """`sung` has, by a target head's name, the note sung for it and all that followed until the next such note.

    `opening` came before the first of them.
    """
    above = iter(glyphs_of((symbol for measure in measures for symbol in measure.symbols), heads))
    bars: list[SetBar] = []
    waiting: deque[Glyph] = deque()

    def catch_up() -> None:
        """What finds no place under the target stands in columns of its own, in the bar of the note that it follows."""
        bar = next((bar for bar in reversed(bars) if bar.columns), bars[-1])
        bar.columns += [GlyphColumn(None, waiting.popleft()) for _ in range(len(waiting))]

    for measure in measures:
        glyphs = [next(above) for symbol in measure.symbols for _ in note_values(symbol)]
        if not _notes_in(measure):
            _add_rest(bars, measure)
            continue
        bars.append(SetBar(measure.number, measure.signs))
        for glyph, beat in zip(glyphs, _beats(measure, glyphs), strict=True):
            begins = glyph.head if not glyph.tied_back else None
            if begins and begins.name in sung:
                waiting.extend(opening)
                catch_up()
                waiting.extend(sung[begins.name])
                opening = []
            elif begins and any(other.head for other in waiting):  # no sung note stands under a missed one
                catch_up()
            bars[-1].columns.append(GlyphColumn(glyph, waiting.popleft() if waiting else None, beat))
    waiting.extend(opening)
    catch_up()
    return bars


def _notes_in(measure: Measure) -> list[int]:
    return [symbol.note for symbol in measure.symbols if symbol.note is not None]


def _add_rest(bars: list[SetBar], measure: Measure) -> None:
    meter, length = measure.signs.meter, sum(symbol.length for symbol in measure.symbols)
    if not (bars and bars[-1].resting and bars[-1].signs == measure.signs):
        bars.append(SetBar(measure.number, measure.signs))
    bars[-1].resting += max(1, round(length / meter.length)) if meter else 1


def _beats(measure: Measure, glyphs: list[Glyph]) -> Iterator[int | None]:
    """A pickup ends at the bar line, so it starts in the middle of its bar."""
    if (meter := measure.signs.meter) is None:
        yield from (None for _ in glyphs)
        return
    position = meter.length - sum(glyph.length for glyph in glyphs) if measure.number == PICKUP else 0
    for glyph in glyphs:
        yield int((position + ON_THE_BEAT) // _beat_length(meter))
        position += glyph.length


def _beat_length(meter: Meter) -> float:
    is_compound = meter.beats % 3 == 0 and meter.unit >= 8
    return 3 * 4 / meter.unit if is_compound else max(1, 4 / meter.unit)
