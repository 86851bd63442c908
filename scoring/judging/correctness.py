"""`correctness`: how much of the melody was sung right. The definition is our own.

    correctness = likeness × the mean credit of the target's notes and of any extra notes, each by its weight

`verdicts.py` gives each note its credit and weight. A missed or extra note has no credit.
"""

from scoring.judging.diagnosis import Diagnosis
from scoring.judging.verdicts import note_weight
from scoring.notes import OFFSET, ONSET, Notes

DECIMALS = 6


def correctness(target: Notes, diagnosis: Diagnosis) -> float:
    """
    >>> import sungrecall
    >>> sungrecall.score("C4 D4 E4 F4 G4", sungrecall.melody("C4 D4 Eb4 F4 G4")).correctness  # (4 + 0.484) / 5
    0.8968
    """
    return round(diagnosis.likeness * mean_credit(target, diagnosis), DECIMALS)


def mean_credit(target: Notes, diagnosis: Diagnosis) -> float:
    earned = sum(note.weight * note.credit for note in diagnosis.verdicts)
    missed = sum(note_weight(target[index, OFFSET] - target[index, ONSET]) for index in diagnosis.missed)
    return earned / (sum(note.weight for note in diagnosis.verdicts) + missed)
