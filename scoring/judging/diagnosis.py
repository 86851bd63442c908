"""What happened to each note."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring.judging.alignment import Alignment, align
from scoring.judging.fit import Fit, fit_pairs, off_beat
from scoring.notes import Notes
from scoring.profile import Profile

Verdict = Literal["hit", "wrong_pitch", "early", "late", "extra"]

LONGEST_DELAY = 0.5
"""The most by which an uncalibrated clock is taken to be out, in seconds."""


@dataclass(frozen=True)
class NoteVerdict:
    """One sung note. Sharp and late are positive. An extra note has only its verdict."""

    verdict: Verdict
    target_index: int | None = None
    cents: float | None = None
    """From the target note moved by `Diagnosis.reference`: the error that the verdict rests on."""
    cents_from_target: float | None = None
    """From the target note as it was played, in the singer's octave."""
    timing_ms: float | None = None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    notes: tuple[NoteVerdict, ...]
    """One for each sung note."""
    missed: tuple[int, ...]
    """Target notes, counted from 0, that no sung note stands for."""
    fit: Fit | None
    """None if nothing was sung."""
    reference: float
    """Semitones by which the target was moved before pitch was judged: as much of the fitted key as is allowed."""
    alignment: Alignment
    along: bool = False
    """Timing was judged on the target's clock."""

    @property
    def reached(self) -> int:
        """How many target notes lie behind the singer: the index of the next one due."""
        return int(self.alignment.target[-1]) + 1 if self.notes else 0


def diagnose(
    target: Notes,
    recall: Notes,
    profile: Profile,
    *,
    partial: bool = False,
    along: bool = False,
    clock_known: bool = True,
) -> Diagnosis:
    """Judge each note. Both melodies must be in onset order.

    With `partial` the take is still going on, so notes not yet reached are not missed. With `along` the singer heard
    the target while singing, so its key and clock bind; without `clock_known`, up to a constant delay.
    """
    alignment = align(target, recall, partial=partial, along=along)
    if len(recall) == 0:
        return Diagnosis((), () if partial else tuple(range(len(target))), None, 0.0, alignment)
    wanted, sung = target[alignment.target], recall[alignment.recall]
    fit = fit_pairs(wanted, sung)

    # One note can't show a key of its own: any pitch would be right.
    shows_key = len(sung) > 1 or (partial and len(target) > 1)
    octave = 12 * fit.octave_shift if profile.allow_other_octave else 0
    own_key = profile.allow_other_key and shows_key and not along
    reference = octave + (fit.key - 12 * fit.octave_shift if own_key else 0)
    shifts = sung[:, 2] - wanted[:, 2]

    if along:
        late = sung[:, 0] - wanted[:, 0]
        late -= 0 if clock_known else np.clip(np.median(late), -LONGEST_DELAY, LONGEST_DELAY)
    else:
        late = off_beat(wanted[:, 0], sung[:, 0], profile.timing_tolerance)

    notes = [NoteVerdict("extra")] * len(recall)
    errors = np.round([100 * (shifts - reference), 100 * (shifts - octave), 1000 * late], 4) + 0.0
    for i, j, (cents, from_target, ms) in zip(alignment.target, alignment.recall, errors.T.tolist(), strict=True):
        notes[j] = NoteVerdict(_verdict(cents, ms, profile), int(i), cents, from_target, ms)
    due = range(alignment.target[-1] if partial else len(target))
    missed = sorted(set(due) - set(alignment.target.tolist()))
    return Diagnosis(tuple(notes), tuple(missed), fit, float(reference), alignment, along)


def _verdict(cents: float, ms: float, profile: Profile) -> Verdict:
    if abs(cents) > profile.pitch_tolerance:
        return "wrong_pitch"
    if abs(ms) > 1000 * profile.timing_tolerance:
        return "late" if ms > 0 else "early"
    return "hit"
