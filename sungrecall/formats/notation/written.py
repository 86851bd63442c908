"""How a melody was written, beside how it sounds. None of this bears on a score.

Lengths are in quarter notes. A spelling is a place on the line of fifths: F is −1, C is 0, G is 1 and F sharp is 6.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scoring.notes import Notes
from sungrecall.formats.quoting import printable

FIFTHS = "FCGDAEB"
LONGEST_SYLLABLE = 30
MOST_SYMBOLS = 100_000
"""A melody that takes more notes, rests and bars to write is taken as bare notes."""
MOST_BEATS = 64
"""Of a meter, and the most notes in a tuplet."""
PICKUP = "0"
"""The number of a short first bar."""


class Meter(NamedTuple):
    beats: int
    unit: int
    symbol: str = ""
    """`common` or `cut`, if it is not written in figures."""

    @property
    def length(self) -> float:
        return 4 * self.beats / self.unit


class Clef(NamedTuple):
    shape: str
    line: int
    octaves: int = 0


class Signs(NamedTuple):
    """What stands at the head of a staff. None is whatever the file does not state."""

    sharps: int | None = None
    meter: Meter | None = None
    clef: Clef | None = None


class Tuplet(NamedTuple):
    """So many `notes` in the `time` of so many."""

    notes: int
    time: int
    opens: bool = False
    """Whether the file says that a bracket starts here."""


class Syllable(NamedTuple):
    text: str
    """Empty on a note that holds the syllable before it."""
    continues: bool = False
    """Whether its word goes on."""


class Symbol(NamedTuple):
    """A note or a rest. The symbols of one note of the melody are tied."""

    length: float
    note: int | None = None
    """Its index in the melody."""
    tuplet: Tuplet | None = None


class Measure(NamedTuple):
    """A bar as it is played, so one that is repeated comes twice."""

    number: str
    signs: Signs
    symbols: Sequence[Symbol]
    turn: int = 1
    """How often it has been played, this time included."""


class Spelt(NamedTuple):
    """One note of the melody."""

    pitch: float
    """The pitch that `spelling` names. A transposing part sounds another."""
    spelling: int | None
    syllable: Syllable | None
    measure: int
    """The index of the one in which it starts."""
    quarter: float
    """Seconds that a quarter note lasts there."""


@dataclass(frozen=True)
class Notation:
    measures: Sequence[Measure]
    """Where the rhythm is not stated there is just one, with no number and no symbols."""
    notes: Sequence[Spelt]


class Melody(NamedTuple):
    notes: Notes
    notation: Notation | None = None


def without_rhythm(notation: Notation) -> Notation:
    """For the same notes with other lengths: their spelling and lyrics, under the first note's key and clef."""
    signs = notation.measures[notation.notes[0].measure].signs._replace(meter=None)
    return Notation([Measure("", signs, ())], [note._replace(measure=0) for note in notation.notes])


def spelling_of(letter: str, alteration: int) -> int:
    return FIFTHS.index(letter) - 1 + len(FIFTHS) * alteration


def as_syllable(text: str, continues: bool) -> Syllable:
    return Syllable(printable(text[:LONGEST_SYLLABLE]), continues)


def as_meter(beats: int, unit: int, symbol: str = "") -> Meter | None:
    """None for one that no engraver would set."""
    return Meter(beats, unit, symbol) if 0 < beats <= MOST_BEATS and 0 < unit <= MOST_BEATS else None


def as_tuplet(notes: int, time: int, opens: bool) -> Tuplet | None:
    return (
        Tuplet(notes, time, opens) if notes != time and 0 < min(notes, time) <= max(notes, time) <= MOST_BEATS else None
    )
