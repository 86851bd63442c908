"""A report's title, which tells it from other takes."""

from pathlib import Path

LONGEST_TARGET = 200
"""Characters of a typed melody."""


def take_title(recall: Path, target: str, start: float | None, end: float | None) -> str:
    """`recall` is as much of its path as is to be shown.

    >>> take_title(Path("ann/take.wav"), "C4:1/2 D4", 3, None)
    'ann/take.wav from 3 s against C4:1/2 D4'
    """
    stretch = (f" from {start:g} s" if start else "") + ("" if end is None else f" to {end:g} s")
    return f"{recall.as_posix()}{stretch} against {target[:LONGEST_TARGET]}{'…' * (len(target) > LONGEST_TARGET)}"
