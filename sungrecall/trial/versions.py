"""Which judging and which hearing made a result. Scores of two of either are on different scales, and never pooled."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from realtime.hearing.transcriber import segmenter_id
from scoring.judging import JUDGING

UNRECORDED = "unrecorded"
"""The judging of every result that sungrecall 0.1.0 gave."""


class Scorer(NamedTuple):
    judging: str
    hearing: str | None
    """None for notes that we did not hear: those that were given, or corrected by hand."""

    @classmethod
    def of(cls, provenance: Mapping[str, Any]) -> "Scorer":
        hearing = None if provenance.get("corrected") else provenance.get("hearing") or provenance.get("segmenter")
        return cls(str(provenance.get("judging", UNRECORDED)), hearing and str(hearing))

    @classmethod
    def today(cls) -> "Scorer":
        return cls(JUDGING, segmenter_id())


def differences(scorers: set[Scorer]) -> str | None:
    """What keeps their scores from being pooled, in words.

    >>> differences({Scorer("1", "a"), Scorer("1", None)}), differences({Scorer("1", "a"), Scorer("2", "a")})
    (None, 'more than one judging (1, 2)')
    """
    for part in Scorer._fields:
        if len(found := sorted({getattr(each, part) for each in scorers} - {None})) > 1:
            return f"more than one {part} ({', '.join(found)})"
    return None
