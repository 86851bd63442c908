"""Typed notes as a pupil reads them: with bar lines, and with the key and time signatures that they imply."""

from collections.abc import Sequence

from sungrecall.formats.inline import parse_inline, split_words, typed_notation
from sungrecall.formats.notation.written import PICKUP, Measure, Melody, Meter, Notation, Signs, Spelt, as_meter
from sungrecall.report.note_names import NoteNames
from sungrecall.report.staves.spelling import key_of, spell

BAR_LINE = "|"


def typed_melody(typed: str, names: NoteNames) -> Melody:
    """Each `|` is a bar line. Lengths that are no note values, as when they are seconds, have no bars."""
    text = _in_letters(typed, names)
    notes, unbarred = parse_inline(text), typed_notation(text)
    states_its_key = names.is_relative and text != _in_letters(typed, NoteNames())  # do, or 1, was read as C
    symbols, sharps = list(unbarred.measures[0].symbols), 0 if states_its_key else _sharps(unbarred.notes)
    counts = [len(typed_notation(bar).measures[0].symbols) for bar in text.split(BAR_LINE)]
    bars = [[symbols.pop(0) for _ in range(count)] for count in counts if count and symbols]
    if len(bars) < 2:
        return Melody(notes, Notation([unbarred.measures[0]._replace(signs=Signs(sharps))], unbarred.notes))

    lengths = [round(sum(symbol.length for symbol in bar), 6) for bar in bars]
    meter = _meter(lengths)
    first = int(PICKUP) if meter and lengths[0] < meter.length else 1
    measures = [Measure(str(number), Signs(sharps, meter), bar) for number, bar in enumerate(bars, first)]
    bar_of = {symbol.note: index for index, bar in enumerate(bars) for symbol in bar}
    spelt = [note._replace(measure=bar_of[index]) for index, note in enumerate(unbarred.notes)]
    return Melody(notes, Notation(measures, spelt))


def _in_letters(typed: str, names: NoteNames) -> str:
    return BAR_LINE.join(" ".join(map(names.as_letters, split_words(bar))) for bar in typed.split(BAR_LINE))


def _sharps(notes: Sequence[Spelt]) -> int | None:
    """Of the likeliest key, unless some note lies outside it."""
    if not notes:
        return None
    key = key_of([round(note.pitch) for note in notes])
    spellings = [spell(round(note.pitch), key) if note.spelling is None else note.spelling for note in notes]
    return key.sharps if all(spelling in key.scale for spelling in spellings) else None


def _meter(lengths: Sequence[float]) -> Meter | None:
    """Only the first and the last bar may be short. Of two bars, nothing tells which is the full one."""
    full, must_be_full = max(lengths), lengths[1:-1] or lengths
    if any(length != full for length in must_be_full):
        return None
    for unit in (4, 8):
        if (beats := full * unit / 4).is_integer():
            return as_meter(int(beats), unit)
    return None
