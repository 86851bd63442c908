"""What keeps going wrong in a pupil's takes, with a short exercise for each. The numbers are our own choices."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scoring.notes import OCTAVE, PITCH, Notes
from sungrecall.live.vocal_range import VocalRange

INTERVALS = (
    None,
    *["steps"] * 2,
    *["thirds"] * 2,
    "fourths",
    "tritones",
    "fifths",
    *["sixths"] * 2,
    *["sevenths"] * 2,
    "octaves",
)
"""By semitones."""
FEWEST_FAULTS, FEWEST_TAKES = 3, 2
OFTEN, OFTENER = 0.3, 1.5
"""Such notes go wrong in this share of tries, and so many times as often as the others do."""
END_OF_RANGE, NARROWEST_RANGE = 0.25, 7
"""The share of a range that is its top or its bottom; and the semitones that one needs, to have them."""
ONE_WAY, OFTEN_MISTIMED = 0.75, 0.2
MOST_SHOWN = 4
MAJOR, MINOR = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)


class _Try(NamedTuple):
    """At one note of a target."""

    take: int
    pitch: int
    """In the key that was sung."""
    leap: int | None
    verdict: str
    cents: float

    @property
    def is_wrong(self) -> bool:
        return self.verdict == "wrong_pitch"


@dataclass(frozen=True)
class Trouble:
    kind: str
    """Such as rising_sixths, top, flat or rhythm."""
    wrong: int
    tried: int
    exercise: str
    """As typed notes, within the range."""


def find_troubles(sung: Sequence[tuple[Notes, dict[str, Any]]], vocal_range: VocalRange | None) -> list[Trouble]:
    """From each take's target as played, and its stored result. With no range, theirs is what they have tried."""
    tries = [each for take, (target, result) in enumerate(sung) for each in _tries(take, target, result)]
    if not tries:
        return []
    pitches = [each.pitch for each in tries]
    low, high = (round(vocal_range.low), round(vocal_range.high)) if vocal_range else (min(pitches), max(pitches))
    middle, reach = (low + high) // 2, END_OF_RANGE * (high - low)
    kinds = defaultdict(list)
    for each in tries:
        if each.leap and (size := INTERVALS[min(abs(each.leap), OCTAVE)]):
            kinds[f"{'rising' if each.leap > 0 else 'falling'}_{size}"].append(each)
        if high - low >= NARROWEST_RANGE and not low + reach < each.pitch < high - reach:
            kinds["top" if each.pitch > middle else "bottom"].append(each)

    all_wrong, troubles = [each for each in tries if each.is_wrong], []
    for kind, own in kinds.items():
        wrong = [each for each in own if each.is_wrong]
        elsewhere = (len(all_wrong) - len(wrong)) / max(len(tries) - len(own), 1)
        if _keeps_happening(wrong) and len(wrong) / len(own) >= max(OFTEN, OFTENER * elsewhere):
            troubles.append(Trouble(kind, len(wrong), len(own), _exercise(kind, wrong, low, high)))
    troubles.sort(key=lambda trouble: -trouble.wrong / (trouble.tried + FEWEST_FAULTS))

    mistimed = [each for each in tries if each.verdict in ("early", "late")]
    if _keeps_happening(mistimed) and len(mistimed) >= OFTEN_MISTIMED * len(tries):
        beats = (1, 1, 0.5, 0.5, 1, 1.5, 0.5, 2)
        troubles.insert(
            0, Trouble("rhythm", len(mistimed), len(tries), "bpm=80 " + " ".join(f"{middle}:{each}" for each in beats))
        )
    for kind, sign in (("flat", -1), ("sharp", 1)):
        that_way = [each for each in all_wrong if sign * each.cents > 0]
        if _keeps_happening(that_way) and len(that_way) >= max(ONE_WAY * len(all_wrong), 2 * FEWEST_FAULTS):
            slow = " ".join(f"{middle + step}:2" for step in (-2, 0, 2, 0, -2))
            troubles.append(Trouble(kind, len(that_way), len(all_wrong), f"bpm=80 {slow}"))
    return troubles[:MOST_SHOWN]


def _tries(take: int, target: Notes, result: dict[str, Any]) -> Iterator[_Try]:
    """A take of another tune says nothing of single notes, and nor does a note that was left out."""
    pitches, before = np.rint(target[:, PITCH]).astype(int).tolist(), None
    for note in [] if "weak_alignment" in result["flags"] else result.get("target_verdicts", []):
        if note["verdict"] != "missed":
            index = note["target_index"]
            leap = pitches[index] - pitches[index - 1] if before == index - 1 else None
            yield _Try(
                take, pitches[index] + round(result["transposition"] or 0), leap, note["verdict"], note["cents"] or 0
            )
            before = index


def _keeps_happening(faults: list[_Try]) -> bool:
    return len(faults) >= FEWEST_FAULTS and len({each.take for each in faults}) >= FEWEST_TAKES


def _exercise(kind: str, wrong: list[_Try], low: int, high: int) -> str:
    """An interval is first walked by step, and then leapt. An end of the range is reached by step."""
    if kind in ("top", "bottom"):
        five = [(high - MAJOR[4] if kind == "top" else low) + step for step in MAJOR[:5]]
        *there, furthest = five if kind == "top" else five[::-1]
        return f"bpm=80 {' '.join(map(str, there))} {furthest}:2 {' '.join(map(str, there[::-1]))}:2"
    leap = Counter(each.leap or 0 for each in wrong).most_common(1)[0][0]
    size = min(abs(leap), OCTAVE)
    bottom = (low + high - size) // 2
    steps = [bottom + step for step in (MAJOR if size in MAJOR or size == OCTAVE else MINOR) if step < size] + [
        bottom + size
    ]
    walk = steps if leap > 0 else steps[::-1]
    return f"bpm=80 {' '.join(map(str, walk))}:2 r {walk[0]} {walk[-1]}:2 r {walk[0]} {walk[-1]}:2"
