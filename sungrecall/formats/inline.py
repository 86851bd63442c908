"""Melodies typed as text, such as "C4 D4 E4:2", and the built-in ones, which are stored that way."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.notation.written import MOST_BEATS, Measure, Notation, Signs, Spelt, Symbol, spelling_of
from sungrecall.formats.values import ALTERATIONS, NOTE_NAME, parse_pitch, pitch_label

DEFAULT_BPM = 120
WRITTEN_DECIMALS = 4
PARTS_OF_A_BEAT, ROUNDED = 24, 0.09
"""Thirty-second notes and triplets are whole parts, to within this much of one, as when a third is typed 0.33."""
RESTS = {"r", "rest", "-"}
SYNTAX = 'Type notes like "C4 D4:0.5 r F#4:2": a name or MIDI number, or r for a rest, then any length in beats.'


class _Word(NamedTuple):
    name: str
    pitch: float | None
    """None for a rest."""
    beats: float
    beat: float
    """In seconds."""


def parse_inline(text: str) -> Notes:
    """Notes that follow one another. Each lasts a beat unless it says otherwise; `bpm=90` sets the tempo.

    Commas and bar lines are ignored.
    """
    rows, now = [], 0.0
    for word in _words(text):
        end = now + word.beat * word.beats
        if word.pitch is not None:
            rows.append((round(now, 9), round(end, 9), word.pitch))
        now = end
    return as_melody(rows, "The typed melody", lambda row: f"note {row + 1}")


def typed_notation(text: str) -> Notation:
    """It has no bars. A beat is a quarter note, unless some lengths are no note values, as when they are seconds."""
    notes, symbols = list[Spelt](), []
    for word in _words(text):
        symbols.append(Symbol(word.beats, None if word.pitch is None else len(notes)))
        if word.pitch is not None:
            notes.append(Spelt(word.pitch, _spelling(word.name), None, 0, word.beat))
    parts = [PARTS_OF_A_BEAT * symbol.length for symbol in symbols]
    is_rhythm = all(1 <= part <= PARTS_OF_A_BEAT * MOST_BEATS and abs(part - round(part)) < ROUNDED for part in parts)
    exact = [
        symbol._replace(length=round(PARTS_OF_A_BEAT * symbol.length) / PARTS_OF_A_BEAT)
        for symbol in symbols
        if is_rhythm
    ]
    return Notation([Measure("", Signs(), exact)], notes)


def _words(text: str) -> Iterator[_Word]:
    beat = 60 / DEFAULT_BPM
    for word in split_words(text):
        name, colon, length = word.partition(":")
        try:
            if word.lower().startswith("bpm="):
                beat = 60 / _positive(word[4:])
                continue
            beats, pitch = _positive(length) if colon else 1, None if name.lower() in RESTS else parse_pitch(name)
            if pitch is not None and pitch < 12:
                raise ValueError(name)  # a scale degree, or half of a decimal comma
        except (ValueError, ZeroDivisionError):
            raise InputError(f"'{word[:40]}' is not a note. {SYNTAX}") from None
        yield _Word(name, pitch, beats, beat)


def _spelling(pitch: str) -> int | None:
    name = NOTE_NAME.fullmatch(pitch)
    return spelling_of(name[1].upper(), sum(ALTERATIONS[sign] for sign in name[2] or "")) if name else None


def as_inline(notes: Notes) -> str:
    """Text that `parse_inline` reads back to a tenth of a millisecond and a cent. A note ends when the next begins.

    >>> as_inline(parse_inline("r C4 r:0.5 60.25:2"))
    'bpm=60 C4:0.5 r:0.25 C4+25:1'
    """
    onsets, offsets, pitches = notes.round(WRITTEN_DECIMALS).T.tolist()
    words = ["bpm=60"]
    for onset, offset, pitch, following in zip(onsets, offsets, pitches, [*onsets[1:], offsets[-1]], strict=True):
        end = min(offset, following)
        lengths = ((pitch_label(pitch), end - onset), ("r", following - end))
        words += [
            f"{name}:{seconds:.{WRITTEN_DECIMALS}f}".rstrip("0").rstrip(".") for name, seconds in lengths if seconds
        ]
    return " ".join(words)


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\s,;|:]+(?::\d+,\d(?=\d*(?:[\s;|]|$))\d*|:[^\s,;|]*)?|:", text)


def _positive(text: str) -> float:
    numerator, slash, denominator = text.replace(",", ".").partition("/")
    value = float(numerator) / (float(denominator) if slash else 1)
    if not value > 0:
        raise ValueError(text)
    return value


def builtin_melodies() -> dict[str, dict[str, str]]:
    """Each built-in melody's `title` and inline `notes`, by name."""
    return tomllib.loads((files("sungrecall.configs") / "melodies" / "melodies.toml").read_text(encoding="utf-8"))
