"""Which letter a pitch is written on. A spelling is a place on the line of fifths, on which C is 0 and G is 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoring.notes import OCTAVE
from scoring.tonality import find_key
from sungrecall.formats.notation.written import FIFTHS
from sungrecall.formats.values import STEPS

FIFTH = 7
"""Semitones in a fifth, and also the fifths between a letter and its sharp."""
MOST_SHARPS = 7
PLAIN = range(-6, 11)
"""G flat to A sharp: no C flat, E sharp or double sign."""
WRITABLE = range(-15, 20)
"""F double flat to B double sharp."""
SIGNS = {-2: "bb", -1: "b", 0: "", 1: "#", 2: "##"}


class KeySignature(NamedTuple):
    sharps: int
    minor: bool = False

    @property
    def scale(self) -> list[int]:
        """In the minor, with the raised sixth and seventh."""
        return [self.sharps + fifths for fifths in (*range(-1, 6), *((6, 8) if self.minor else ()))]


def key_of(pitches: Sequence[int]) -> KeySignature:
    """
    >>> key_of([69, 71, 72, 69, 68, 69, 64])
    KeySignature(sharps=0, minor=True)
    """
    tonic, minor = find_key(np.array(pitches))
    relative_major, flattest = tonic + 3 * minor, -6 if minor else -5  # E flat minor, but F sharp major
    return KeySignature(_at_or_above(relative_major, flattest), minor)


def spell(pitch: int, key: KeySignature, following: int | None = None) -> int:
    """As the key has it. Outside its scale, a note that moves on by a semitone is on the letter beside that note's.

    >>> [pitch_name(68, spell(68, KeySignature(0), following)) for following in (69, 67)]
    ['G#4', 'Ab4']
    """
    usual = _at_or_above(pitch, key.sharps - (2 if key.minor else 3))
    if usual in key.scale:
        return usual
    plain = [spelling for spelling in PLAIN if names(spelling, pitch)]
    if following is not None and abs(following - pitch) == 1:
        return plain[-1] if following > pitch else plain[0]
    return min(plain, key=lambda spelling: abs(spelling - usual))


def spell_mistake(pitch: int, wanted_pitch: int, wanted: int, key: KeySignature) -> int:
    """A semitone's error that leaves the scale stays on the target's letter, and its sign shows the way it went."""
    error, usual = pitch - wanted_pitch, spell(pitch, key)
    if error % OCTAVE == 0:
        return wanted
    altered = wanted + FIFTH * error
    return altered if abs(error) == 1 and usual not in key.scale and altered in PLAIN else usual


def fifths_moved(sharps: int, semitones: int) -> int:
    """How far a transposition moves a key and its notes, if it is to have the simpler of two signatures."""
    if semitones % OCTAVE == 0 and abs(sharps) <= MOST_SHARPS:
        return 0
    return _at_or_above(FIFTH * sharps + semitones, -5) - sharps


def names(spelling: int, pitch: int) -> bool:
    return spelling in WRITABLE and (FIFTH * spelling - pitch) % OCTAVE == 0


def on_the_staff(pitch: int, spelling: int) -> tuple[str, int, int]:
    """The letter, its alteration and its octave."""
    alteration, place = divmod(spelling + 1, FIFTH)
    return FIFTHS[place], alteration, (pitch - alteration - STEPS[FIFTHS[place]]) // OCTAVE - 1


def in_signature(letter: str, sharps: int) -> int:
    """The alteration that a key signature gives to a letter."""
    return (sharps - FIFTHS.index(letter) + FIFTH - 1) // FIFTH


def pitch_name(pitch: int, spelling: int) -> str:
    letter, alteration, octave = on_the_staff(pitch, spelling)
    return f"{letter}{SIGNS[alteration]}{octave}"


def _at_or_above(pitch: int, flattest: int) -> int:
    """The first spelling of a pitch, counting up from this one."""
    return flattest + (FIFTH * pitch - flattest) % OCTAVE
