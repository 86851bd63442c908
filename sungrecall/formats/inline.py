"""Melodies typed as text, such as "C4 D4 E4:2", and the built-in ones, which are stored that way."""

import re
import tomllib
from importlib.resources import files

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.values import parse_pitch

DEFAULT_BPM = 120
RESTS = {"r", "rest", "-"}
SYNTAX = 'Type notes like "C4 D4:0.5 r F#4:2": a name or MIDI number, or r for a rest, then any length in beats.'


def parse_inline(text: str) -> Notes:
    """Notes that follow one another. Each lasts a beat unless it says otherwise; `bpm=90` sets the tempo."""
    rows, now, beat = [], 0.0, 60 / DEFAULT_BPM
    for word in split_words(text):
        name, colon, length = word.partition(":")
        try:
            if word.lower().startswith("bpm="):
                beat = 60 / _positive(word[4:])
                continue
            end = now + beat * (_positive(length) if colon else 1)
            if name.lower() not in RESTS:
                rows.append((round(now, 9), round(end, 9), parse_pitch(name)))
                if rows[-1][2] < 12:
                    raise ValueError(name)  # a scale degree, or half of a decimal comma
        except (ValueError, ZeroDivisionError):
            raise InputError(f"'{word[:40]}' is not a note. {SYNTAX}") from None
        now = end
    return as_melody(rows, "The typed melody", lambda row: f"note {row + 1}")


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
