"""Where a score's words and signs send the player: da capo, dal segno, Fine and coda.

One jump back is followed. Repeats are not taken after it, unless its words ask for them.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from scoring.errors import InputError
from sungrecall.formats.notation.bars import TIE_GAP, Bar, Jump, Placed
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
KINDS = {
    "da capo": re.compile(r"(?<![a-z])d\W{0,2}c(al|(?![a-z]))|capo|\b(beginning|start|top|vorn)\b", re.IGNORECASE),
    "dal segno": re.compile(r"(?<![a-z])d\W{0,2}s(al|(?![a-z]))|segno|the sign", re.IGNORECASE),
    "to coda": re.compile(r"coda", re.IGNORECASE),
    "al fine": re.compile(r"fine", re.IGNORECASE),
}
"""Of words that `JUMP` finds. The first that matches counts."""
NOT_FOLLOWED = re.compile(r"\bd\W{0,2}s\W{0,2}s\b|(capo|c\W*)\s*al\W*segno|\b(senza|no|ohne|without) d", re.IGNORECASE)
WITH_REPEATS = re.compile(r"\b(con|with|mit|avec) (rep|rip|wiederh)", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    text: str
    placed: Placed
    index: int
    bar_line: int | None
    """The index of the bar before which it stands, or None if it is within one."""

    def refusal(self, problem: str) -> InputError:
        return InputError(
            f"{self.placed.where} has '{excerpt(self.text)}'{problem}. "
            "Write the repeat out, or export the score as MIDI."
        )

    def start(self) -> int:
        if self.bar_line is None:
            raise self.refusal(" within a bar")
        return self.bar_line


def find_jump(bars: list[Bar]) -> Jump | None:
    """One segno or coda, or Fine at the end, changes nothing. Signs that only imply a jump are refused."""
    marks = _marks(bars)
    backs = sorted(marks["da capo"] + marks["dal segno"], key=lambda mark: mark.index)
    last_sounding = max((index for index, bar in enumerate(bars) if bar.notes), default=0)
    fines = [mark for mark in marks["fine"] if mark.index < last_sounding]
    if not backs:
        second_signs = [each for sign in ("segno", "coda") for each in marks[sign] if each.index > marks[sign][0].index]
        if stray := [*marks["to coda"], *marks["al fine"], *fines, *second_signs]:
            raise stray[0].refusal(", but no da capo or dal segno")
        return None
    if unplaced := [mark for kind in marks.values() for mark in kind if mark.placed.position is None]:
        raise unplaced[0].refusal(" on a line of its own, and not at its note")
    back = backs[0]
    if backs[-1].index != back.index or (marks["da capo"] and marks["dal segno"]):
        raise backs[-1].refusal(" after another jump")
    segnos = [mark for mark in marks["segno"] if mark.index < back.index or mark.bar_line == back.index]
    if marks["dal segno"] and len({mark.index for mark in segnos}) != 1:
        raise back.refusal(f", but {'more than one' if segnos else 'no'} segno before it")
    first = segnos[0].start() if marks["dal segno"] else 0
    stop, coda = _way_out(marks, range(first, back.index), last_sounding + 1)
    if not coda and (fine := next((mark for mark in fines if mark.index >= first), None)):
        stop = fine.index + 1
    elif not coda and any(mark.index > back.index for mark in marks["coda"]):  # all of it again, and then the coda
        stop, coda = back.index + 1, range(back.index + 1, last_sounding + 1)
    if back.index < last_sounding and not coda and not bars[back.index].endings:  # it may be part of a title
        raise back.refusal(" before the end, with no coda after it")
    return Jump(back.index, range(first, stop), coda, any(WITH_REPEATS.search(mark.text) for mark in backs))


def _way_out(marks: dict[str, list[Mark]], repeated: range, count: int) -> tuple[int, range]:
    """The bar before which the player leaves for the coda, and the coda's bars. Without one, the end and none."""
    leaves = {mark.index + 1 for mark in marks["to coda"] if mark.index in repeated}
    signs = [mark for mark in marks["coda"] if mark.index in repeated]
    leaves = leaves or {mark.index + 1 if mark.bar_line is None else mark.bar_line for mark in signs}
    if not leaves:
        return count, range(0)
    starts = [mark.start() for mark in marks["coda"] if mark.index > repeated.stop]
    coda = range(min(starts, default=repeated.stop + 1), count)
    if len(leaves) > 1 or not coda:
        raise (marks["to coda"] + signs)[-1].refusal(", but no single coda to go to")
    return leaves.pop(), coda


def _marks(bars: list[Bar]) -> dict[str, list[Mark]]:
    """By the keys of `KINDS`, and by segno, coda and fine."""
    passes = {number for bar in bars for number in (bar.plays, *bar.endings)}
    marks = defaultdict(list)
    for index, bar in enumerate(bars):
        for written, placed in bar.words.items():
            text = " ".join(written.translate(SIGNS).split())
            if (times := TIMES.fullmatch(text)) and int(times[1] or times[2]) not in passes:
                raise InputError(
                    f"{placed.where} gives a number of repeats in words: '{excerpt(text)}'. Write them out."
                )
            mark, landmark = Mark(text, placed, index, _bar_line(bar, index, placed)), LANDMARK.fullmatch(text)
            if landmark or JUMP.search(text):
                kind = (
                    landmark[1].lower() if landmark else next((each for each in KINDS if KINDS[each].search(text)), "")
                )
                if not kind or NOT_FOLLOWED.search(text):
                    raise mark.refusal(", a kind of jump that is not followed")
                marks[kind].append(mark)
    return marks


def _bar_line(bar: Bar, index: int, placed: Placed) -> int | None:
    if not placed.position:
        return index
    return index + 1 if placed.position > bar.length - TIE_GAP else None
