"""`correctness`: how much of the melody was sung right. The definition is our own, and nothing in it is fitted.

    correctness = (correct_notes + mistimed_notes / 2 + near_misses / 4) / (target notes + extra_notes)

It is halved for another tune, whose right notes are right by chance.
"""

from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import NoteVerdict

NEAR_MISS_CENTS = 150
"""A wrong note that is no further off is on the semitone next to the right one."""
FOR_MISTIMED, FOR_A_NEAR_MISS, FOR_ANOTHER_TUNE = 0.5, 0.25, 0.5
_DECIMALS = 6


def is_near_miss(note: NoteVerdict) -> bool:
    return note.verdict == "wrong_pitch" and abs(note.cents or 0) <= NEAR_MISS_CENTS


def credit(note: NoteVerdict) -> float:
    if note.verdict in ("early", "late"):
        return FOR_MISTIMED
    return FOR_A_NEAR_MISS if is_near_miss(note) else float(note.verdict == "hit")


def correctness(attempt: Attempt) -> float | None:
    """None if nothing was sung.

    >>> import sungrecall
    >>> sungrecall.score("C4 D4 E4 F4 G4", sungrecall.melody("C4 D4 Eb4 F4 G4")).correctness  # (4 + 1/4) / 5
    0.85
    """
    verdicts = attempt.diagnosis.verdicts
    if not verdicts:
        return None
    added = sum(note.verdict == "extra" for note in verdicts)
    share = sum(map(credit, verdicts)) / (len(attempt.stretch) + added)
    return round(share * (FOR_ANOTHER_TUNE if attempt.is_another_tune else 1), _DECIMALS)
