"""Which notes of the target, and which of the recall, are judged: a named range, a partial recall, the last rendition.

The numbers are our own choices.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from scoring.judging.alignment import MAX_NOTES, align
from scoring.judging.diagnosis import Diagnosis, diagnose
from scoring.judging.verdicts import NoteVerdict
from scoring.notes import OFFSET, ONSET, Notes
from scoring.profile import Profile

_FEWEST_TO_REPEAT = 3  # a shorter target recurs in anything
_REPEAT_FROM = 1.1  # heard notes for each note of the target; a legato hum runs repeated pitches together
_LIKE_THE_REPEATED_TARGET = 0.45  # the least strength of the alignment with the target several times over
_WHOLE, _MOSTLY_IN_TUNE = 0.8, 0.5  # shares of the target that a rendition spans, and has in tune
_BREATH = 1.0  # seconds between the copies of the target

ANOTHER_TUNE_BELOW, PARTLY_LIKE_BELOW = 0.15, 0.75
"""Of likeness."""
_WEAK, _ENOUGH_IN_TUNE = 0.35, 2 / 3  # the alignment's strength, and a share of the notes that it spans
_TOO_FEW_TO_TELL = 3  # so few notes make no tune


@dataclass(frozen=True, eq=False)
class Attempt:
    """Every index counts from the start of the whole target, or of the whole recall."""

    diagnosis: Diagnosis
    """Of the notes that are scored."""
    notes: tuple[NoteVerdict, ...]
    """One for each heard note, scored or not."""
    asked: range
    """The target notes that were to be sung."""
    stretch: range
    """Those that are scored: all that were asked for or, in a partial recall, those attempted."""
    rendition: range
    """The heard notes that are scored."""
    renditions: int

    @property
    def is_another_tune(self) -> bool:
        """Whether the recall is hardly more like the target than chance."""
        return self.is_only_partly_like and self.diagnosis.likeness < ANOTHER_TUNE_BELOW

    @property
    def is_only_partly_like(self) -> bool:
        """Whether many of its right notes may be right by chance, so that their count would mislead."""
        diagnosis = self.diagnosis
        if len(diagnosis.verdicts) <= _TOO_FEW_TO_TELL or len(self.asked) == 1:
            return False
        spanned_or_added = (
            diagnosis.reached - diagnosis.alignment.target[0] + len(diagnosis.tones) - len(diagnosis.paired)
        )
        is_shaky = diagnosis.alignment.strength < _WEAK and _in_tune(diagnosis) < _ENOUGH_IN_TUNE * spanned_or_added
        return bool(is_shaky or diagnosis.likeness < PARTLY_LIKE_BELOW)


def judge_attempt(
    target: Notes,
    asked: range,
    recall: Notes,
    profile: Profile,
    *,
    along: bool = False,
    clock_known: bool = True,
) -> Attempt:
    """`diagnose` the last whole rendition of the notes that were `asked` for."""
    wanted = target[asked.start : asked.stop]
    judge = partial(diagnose, wanted, profile=profile, along=along, clock_known=clock_known)
    parts = [] if along else _repeats(wanted, recall)
    diagnoses = [judge(recall[part.start : part.stop]) for part in parts]
    whole = [index for index, one in enumerate(diagnoses) if _is_whole(one, len(wanted))]
    if len(whole) < 2:
        parts, diagnoses, whole = [range(len(recall))], [judge(recall, unfinished=profile.allow_partial)], [0]

    scored, stretch = diagnoses[whole[-1]].renumbered(asked.start), asked
    if scored.fit is None:
        scored = replace(scored, missed=dict.fromkeys(asked, 1.0))
    elif profile.allow_partial:
        stretch = range(int(scored.alignment.target[0]), scored.reached)
        scored = replace(scored, missed={index: sure for index, sure in scored.missed.items() if index in stretch})
    notes = tuple(note for one in diagnoses for note in one.renumbered(asked.start).notes)
    return Attempt(scored, notes, asked, stretch, parts[whole[-1]], len(whole))


def _repeats(target: Notes, recall: Notes) -> list[range]:
    """The recall cut wherever it seems to begin the target again, or nothing if it does not seem to."""
    if len(target) < _FEWEST_TO_REPEAT or len(recall) < _REPEAT_FROM * len(target):
        return []
    copies = min(len(recall) // len(target) + 1, MAX_NOTES // len(target))
    period = target[:, OFFSET].max() - target[0, ONSET] + _BREATH
    repeated = np.concatenate([target + np.array([1, 1, 0]) * period * copy for copy in range(copies)])
    pairs = align(repeated, recall, unfinished=True)
    new_copy = np.flatnonzero(np.diff(pairs.target // len(target)))
    if pairs.strength < _LIKE_THE_REPEATED_TARGET or not len(new_copy):
        return []
    silences = recall[1:, ONSET] - recall[:-1, OFFSET]
    between = zip(pairs.recall[new_copy], pairs.recall[new_copy + 1], strict=True)
    cuts = [int(last + 1 + silences[last:first].argmax()) for last, first in between]
    return [range(start, stop) for start, stop in pairwise([0, *cuts, len(recall)])]


def _is_whole(diagnosis: Diagnosis, wanted: int) -> bool:
    spanned = diagnosis.reached - diagnosis.alignment.target[0]
    return bool(spanned >= _WHOLE * wanted and _in_tune(diagnosis) >= max(_MOSTLY_IN_TUNE * wanted, _FEWEST_TO_REPEAT))


def _in_tune(diagnosis: Diagnosis) -> int:
    return sum(note.verdict not in ("wrong_pitch", "extra") for note in diagnosis.verdicts)
