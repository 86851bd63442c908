"""Notes as people call them in different places. Movable do and numbers count from the major key of the signature."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from scoring.notes import OCTAVE
from sungrecall.report.staves.spelling import KeySignature, on_the_staff, spell

Custom = Literal["letters", "german", "fixed_do", "movable_do", "numbers"]
LETTERS = "CDEFGAB"
SIGNS = {-2: "♭♭", -1: "♭", 0: "", 1: "♯", 2: "♯♯"}
FIXED = {"fr": "do ré mi fa sol la si", "ja": "ド レ ミ ファ ソ ラ シ", "": "do re mi fa sol la si"}
MOVABLE = {-1: "ti ra me mi se le te", 0: "do re mi fa sol la ti", 1: "di ri fa fi si li do"}
"""By alteration."""
GERMAN_FLATS = {"A": "As", "E": "Es", "H": "B"}
MIDDLE_OCTAVE = 4
TYPABLE, MIDDLE_OF_NATURALS = range(-8, 13), 2
"""On the line of fifths: F flat to B sharp, and D."""
ON_A_KEYBOARD = str.maketrans("♭♯é", "b#e")


@dataclass(frozen=True)
class NoteNames:
    custom: Custom = "letters"
    language: str = "en"

    @property
    def is_relative(self) -> bool:
        return self.custom in ("movable_do", "numbers")

    def of(self, spelling: int, key: KeySignature) -> str:
        """
        >>> [NoteNames(custom).of(-2, KeySignature(-1)) for custom in ("letters", "german", "fixed_do", "movable_do")]
        ['B♭', 'B', 'si♭', 'fa']
        """
        letter, alteration, _ = on_the_staff(0, spelling - key.sharps * self.is_relative)
        degree, sign = LETTERS.index(letter), SIGNS.get(alteration, "")
        if self.custom == "german":
            return _german(letter.replace("B", "H"), alteration)
        if self.custom == "numbers":
            return f"{sign}{degree + 1}"
        if self.custom == "movable_do" and self.language not in FIXED and alteration in MOVABLE:
            return MOVABLE[alteration].split()[degree]
        return (letter if self.custom == "letters" else FIXED.get(self.language, FIXED[""]).split()[degree]) + sign

    def of_pitch(self, pitch: int) -> str:
        """With its octave, and with no key. Names that need a key give way to letters."""
        names = NoteNames() if self.is_relative else self
        return f"{names.of(spell(pitch, KeySignature(0)), KeySignature(0))}{pitch // OCTAVE - 1}"

    def as_letters(self, word: str) -> str:
        """A typed note, for `parse_inline`. Without an octave it is in the middle one, or above it by each apostrophe.

        >>> NoteNames("german").as_letters("B3:2"), NoteNames("movable_do").as_letters("sol'")
        ('Bb3:2', 'G5')
        >>> [NoteNames("movable_do").as_letters(word) for word in ("fi", "fa#", "si")]
        ['F#4', 'F#4', 'G#4']
        """
        note, colon, length = word.partition(":")
        name, known = note.rstrip("'").casefold(), self._spellings
        octave = MIDDLE_OCTAVE + note.count("'")
        if name not in known and name[-1:].isdecimal() and not name.isdecimal():  # that would be a MIDI number
            name, octave = name[:-1], int(name[-1])
        if name not in known:
            return word
        letter, alteration, _ = on_the_staff(0, known[name])
        return f"{letter}{'#' * alteration}{'b' * -alteration}{octave}{colon}{length}"

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """Of each name as it may be typed, in C major. Where two notes have one name, the plainer has it."""
        known = {}
        with_signs = [NoteNames("fixed_do", self.language)] if self.custom == "movable_do" else []  # fa♯ as well as fi
        for names in (NoteNames(), *with_signs, self):
            for spelling in sorted(TYPABLE, key=lambda spelling: -abs(spelling - MIDDLE_OF_NATURALS)):
                name = names.of(spelling, KeySignature(0)).casefold()
                known[name] = known[name.translate(ON_A_KEYBOARD)] = spelling
        return known


def _german(letter: str, alteration: int) -> str:
    if alteration >= 0:
        return letter + "is" * alteration
    flat = "Hes" if letter == "H" and alteration < -1 else GERMAN_FLATS.get(letter, f"{letter}es")
    return flat + "es" * (-alteration - 1)
