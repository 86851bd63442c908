"""The tempo that a MusicXML direction prints. Anything malformed raises ValueError or KeyError."""

import re
from xml.etree.ElementTree import Element

NOTE_TYPES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
QUARTERS: dict[str, float] = {name: 32 / 2**halvings for halvings, name in enumerate(NOTE_TYPES.split())}
RATE = re.compile(r"\d+([.,]\d+)?")
TYPED_BEATS = {"♪": 1 / 2, "♩": 1.0, "𝅘𝅥𝅮": 1 / 2, "𝅘𝅥": 1.0, "𝅗𝅥": 2.0} | {
    **{"\ueca7": 1 / 2, "\ueca5": 1.0, "\ueca3": 2.0},  # in a standard music font
    **{"e": 1 / 2, "q": 1.0, "h": 2.0},  # in Finale's and Sibelius's
}
TYPED_MARK = re.compile(rf"(?<!\w)({'|'.join(TYPED_BEATS)}) ?([.\uecb7]?) ?= ?(?:ca?\.? ?)?({RATE.pattern})")


def printed_tempo(direction: Element, words: str) -> float | None:
    """Quarter notes a minute. Of a range such as 60-72, the first number is taken."""
    for mark in direction.iter("metronome"):
        if rate := RATE.search(mark.findtext("per-minute", "")):
            tied = sum(map(_beat, mark.findall("beat-unit-tied")))
            return float(rate[0].replace(",", ".")) * (_beat(mark) + tied)
    if typed := TYPED_MARK.search(words):
        return float(typed[3].replace(",", ".")) * TYPED_BEATS[typed[1]] * (1.5 if typed[2] else 1)
    return None


def equates_note_values(direction: Element) -> bool:
    """Whether it has a mark such as ♩ = ♪, which old and new scores read in opposite directions."""
    for mark in direction.iter("metronome"):
        if mark.find("metronome-relation") is not None:
            return True
        if len(mark.findall("beat-unit")) > 1:
            signs = [(child.tag, child.text) for child in mark]
            if signs[: len(signs) // 2] != signs[len(signs) // 2 :]:  # ♪ = ♪ keeps the tempo
                return True
    return False


def _beat(element: Element) -> float:
    dots = len(element.findall("beat-unit-dot"))
    return QUARTERS[element.findtext("beat-unit", "").strip()] * (2 - 0.5**dots)
