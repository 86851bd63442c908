"""Room for words on one line of the roll. The page holds each text to the width given here, whatever the font."""

from collections.abc import Iterable
from typing import NamedTuple

TEXT_HEIGHT = 15
LETTER_WIDTHS = dict.fromkeys(" .iltfr", 3.9) | {"m": 10.7}
USUAL_LETTER = 7.0
"""Pixels, in bold type of 12 pixels."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.x < other.x + other.width
            and other.x < self.x + self.width
            and self.y < other.y + other.height
            and other.y < self.y + self.height
        )

    def rounded(self) -> dict[str, float]:
        return {name: round(value, 1) for name, value in self._asdict().items()}


class Room:
    """What is taken between two edges."""

    def __init__(self, left: float, right: float, taken: Iterable[Box] = ()) -> None:
        self._left, self._right, self.taken = left, right, list(taken)

    def take(self, choices: Iterable[Box]) -> Box | None:
        """The first that is free once it is moved inside the edges."""
        for choice in choices:
            box = choice._replace(x=max(self._left, min(choice.x, self._right - choice.width)))
            if not any(map(box.overlaps, self.taken)):
                self.taken.append(box)
                return box
        return None


def text_width(text: str) -> float:
    return round(sum(LETTER_WIDTHS.get(letter, USUAL_LETTER) for letter in text), 1)
