"""What a MusicXML score prints but does not play. Whatever is malformed here is left out, and is never an error."""

import re
from xml.etree.ElementTree import Element

from sungrecall.formats.notation.written import (
    Clef,
    Meter,
    Signs,
    Syllable,
    Tuplet,
    as_meter,
    as_syllable,
    as_tuplet,
)

WHOLE_NUMBER = re.compile(r"\s*([+-]?\d{1,6})\s*")
USUAL_LINES = {"G": 2, "F": 4, "C": 3}
STAFF_LINES = range(1, 6)


class StaffSigns:
    """The key, meter and clef that are in force on each staff of a part."""

    def __init__(self) -> None:
        self._meter: Meter | None = None
        self._sharps: dict[str | None, int | None] = {}
        """By staff, or under None for all of them."""
        self._clefs: dict[str, Clef | None] = {}

    def read(self, attributes: Element) -> None:
        if (time := attributes.find("time")) is not None:
            self._meter = _meter(time)
        for key in attributes.findall("key"):
            if (staff := key.get("number")) is None:
                self._sharps.clear()
            self._sharps[staff] = _whole(key.findtext("fifths"))
        for clef in attributes.findall("clef"):
            self._clefs[clef.get("number", "1")] = _clef(clef)

    def on(self, staff: str) -> Signs:
        return Signs(self._sharps.get(staff, self._sharps.get(None)), self._meter, self._clefs.get(staff))


def tuplet_of(note: Element) -> Tuplet | None:
    if (ratio := note.find("time-modification")) is None:
        return None
    opens = any(bracket.get("type") == "start" for bracket in note.iter("tuplet"))
    return as_tuplet(_whole(ratio.findtext("actual-notes")) or 0, _whole(ratio.findtext("normal-notes")) or 0, opens)


def lyrics_of(note: Element) -> dict[int, Syllable]:
    """By verse. Syllables that are elided on one note count as one."""
    lyrics = {}
    for place, lyric in enumerate(note.findall("lyric"), 1):
        number = re.search(r"\d{1,2}$", lyric.get("number", ""))  # Sibelius writes "part1verse2"
        positions = [(element.text or "").strip() for element in lyric.findall("syllabic")]
        text = " ".join(element.text or "" for element in lyric.findall("text"))
        continues = bool(positions) and positions[-1] in ("begin", "middle")
        lyrics[int(number[0]) if number else place] = as_syllable(text, continues)
    return lyrics


def _whole(text: str | None) -> int | None:
    number = WHOLE_NUMBER.fullmatch(text or "")
    return int(number[1]) if number else None


def _meter(time: Element) -> Meter | None:
    if len(time.findall("beats")) != 1:
        return None
    beats = sum(_whole(term) or 0 for term in time.findtext("beats", "").split("+"))
    symbol = time.get("symbol", "")
    return as_meter(beats, _whole(time.findtext("beat-type")) or 0, symbol if symbol in ("common", "cut") else "")


def _clef(clef: Element) -> Clef | None:
    shape = clef.findtext("sign", "").strip()
    line = _whole(clef.findtext("line")) or USUAL_LINES.get(shape, 0)
    octaves = _whole(clef.findtext("clef-octave-change")) or 0
    return Clef(shape, line, octaves) if shape in USUAL_LINES and line in STAFF_LINES and abs(octaves) <= 2 else None
