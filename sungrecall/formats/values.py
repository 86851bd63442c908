"""Numbers, times and pitches as people type them."""

import re
import unicodedata

from scoring.notes import midi_to_name

NOTE_NAME = re.compile(r"([A-Ga-g])(#{1,2}|b{1,2}|♯|♭|♮)?(-1|\d)\s*(?:([+-]\d{1,2})c?)?")
CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
GROUPED = re.compile(r"\d{1,3}(?:(?:([ '’])\d{3})+(?:[.,]\d+)?|(?:([.,])\d{3})+(?!\2)[.,]\d+)")
STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
ALTERATIONS = {"#": 1, "♯": 1, "b": -1, "♭": -1, "♮": 0}
YES_AND_NO = dict.fromkeys(("true", "t", "yes", "y", "voiced", "v"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "n", "unvoiced", "u", "uv"), 0.0
)


def parse_number(text: str) -> float:
    """A number with a decimal point or comma, and thousands marked only where that is plain. Raises ValueError."""
    try:
        return float(text)
    except ValueError:
        text = unicodedata.normalize("NFKC", text)
    if grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    return float(text.replace(",", ".").replace("−", "-"))


def parse_seconds(text: str) -> float:
    """Seconds, or a clock reading such as 1:02.5 or 1:00:02. Raises ValueError."""
    if ":" in text and (clock := CLOCK.fullmatch(text)):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + parse_number(clock[3])
    return parse_number(text)


def parse_pitch(text: str) -> float:
    """A MIDI number, or a name such as C4, f#3, B♭3 or A4+12 (cents). Raises ValueError."""
    name = NOTE_NAME.fullmatch(text)
    if not name:
        return parse_number(text)
    alteration = sum(ALTERATIONS[sign] for sign in name[2] or "")
    return 12 * (int(name[3]) + 1) + STEPS[name[1].upper()] + alteration + int(name[4] or 0) / 100


def parse_flag(text: str) -> float:
    """1 for a word that says yes, 0 for one that says no, or any number as it is. Raises ValueError."""
    return YES_AND_NO[text.lower()] if text.lower() in YES_AND_NO else parse_number(text)


def pitch_label(pitch: float) -> str:
    """The nearest note and the cents from it, as `parse_pitch` reads them."""
    cents = round(100 * (pitch - round(pitch)))
    return midi_to_name(pitch) + (f"{cents:+d}" if cents else "")
