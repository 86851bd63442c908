"""How many notes got each verdict, and how much of the target was attempted. These are our own definitions."""

from collections import Counter

from scoring.judging.attempt import Attempt
from scoring.notes import Measures

STRENGTH_DECIMALS = 4
"""Our choice. The alignment is computed in single precision, so its last digits mean nothing."""


def note_counts(attempt: Attempt) -> Measures:
    """The correct, wrong, mistimed and missed notes add up to the number of target notes that are scored.

    `attempted` is the share of the target from the first note sung to the last, with any missed between them.
    `alignment_strength` is 1 for a copy and about 0 for chance, and is left out if nothing was sung.

    >>> import sungrecall
    >>> result = sungrecall.score("C4 D4 E4 F4 G4", sungrecall.melody("C4 Eb4 E4 F4"))
    >>> result.correct_notes, result.wrong_notes, result.missed_notes, result.attempted
    (3, 1, 1, 0.8)
    """
    diagnosis, pairs = attempt.diagnosis, attempt.diagnosis.alignment
    verdicts = Counter(note.verdict for note in diagnosis.verdicts)
    counts: Measures = {
        "sung_notes": len(attempt.notes),
        "correct_notes": verdicts["hit"],
        "wrong_notes": verdicts["wrong_pitch"],
        "near_misses": sum(note.is_near_miss for note in diagnosis.verdicts),
        "mistimed_notes": verdicts["early"] + verdicts["late"],
        "extra_notes": verdicts["extra"],
        "missed_notes": len(diagnosis.missed),
    }
    if diagnosis.fit is None:
        return counts | {"attempted": 0.0, "renditions": 0}
    notes_spanned = int(pairs.target[-1] - pairs.target[0] + 1)
    return counts | {
        "attempted": notes_spanned / len(attempt.asked),
        "renditions": attempt.renditions,
        "likeness": diagnosis.likeness,
        "alignment_strength": round(pairs.strength, STRENGTH_DECIMALS),
    }
