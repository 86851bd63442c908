"""Refusing a score whose words or signs send the player elsewhere.

Such jumps are not followed, because whether repeats are taken after one is the player's choice.
"""

import re

from scoring.errors import InputError
from sungrecall.formats.notation.bars import Bar
from sungrecall.formats.quoting import excerpt

JUMP = re.compile(
    r"""(?<![a-z])(
        d\.\s?[cs](?![a-z])                            # D.C., d. s.
      | (?-i:D[CS]|^d[cs])(?![a-z0-9#/])               # DC, but not the chords D/C and Dsus
      | d\s?[cs]\.(?!\d) | d\W{0,2}[cs]\W{0,2}al       # D C., DCalFine
      | da[\s-]?capo | d[ae]l?[\s-]?segno
      | (al|alla|to|to\sthe|da|a\sla|zur)\W{0,2}(coda|segno)
      | ^al\W{0,2}fine                                 # "rit. al fine" only says how long to slow down
      | (repeat|again|back)\s(from|to)\b | from\sthe\s(beginning|start|top|sign) | von\svorn
    )""",
    re.IGNORECASE | re.VERBOSE,
)
SIGNS = str.maketrans(
    {"𝄉": " D.S.", "𝄊": " D.C.", "𝄋": " segno", "𝄌": " coda"}
    | {"\ue045": " D.S.", "\ue046": " D.C.", "\ue047": " segno", "\ue048": " coda", "\ue049": " coda"}  # music fonts
)
LANDMARK = re.compile(r"\W*(segno|coda|fine)\W*", re.IGNORECASE)
TIMES = re.compile(r"\W*(?:(?:play|sing|repeat) )?(?:([3-9]) ?(?:[x×]|times)|[x×] ?([3-9]))\W*", re.IGNORECASE)


def refuse_jumps(bars: list[Bar]) -> None:
    """One segno or coda, or Fine at the end, changes nothing. A pair of signs, or an early Fine, implies a jump."""
    last_sounding = max((index for index, bar in enumerate(bars) if bar.notes), default=0)
    passes = {number for bar in bars for number in (bar.plays, *bar.endings)}
    first_bar_with: dict[str, int] = {}
    implied = None
    for index, bar in enumerate(bars):
        for written, where in bar.words.items():
            text = " ".join(written.translate(SIGNS).split())
            if JUMP.search(text):
                raise _refusal(where, f"'{excerpt(text)}'")
            if (times := TIMES.fullmatch(text)) and int(times[1] or times[2]) not in passes:
                raise InputError(f"{where} gives a number of repeats in words: '{excerpt(text)}'. Write them out.")
            if landmark := LANDMARK.fullmatch(text):
                sign = landmark[1].lower()
                if sign == "fine" and index < last_sounding:
                    implied = implied or _refusal(where, "Fine before the end")
                elif sign != "fine" and first_bar_with.setdefault(sign, index) < index:
                    implied = implied or _refusal(where, f"a second {sign}")
    if implied:
        raise implied


def _refusal(where: str, evidence: str) -> InputError:
    return InputError(
        f"{where} has a da capo, dal segno or coda ({evidence}). Write the repeat out, or export the score as MIDI."
    )
