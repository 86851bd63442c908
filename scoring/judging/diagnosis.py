"""What happened to each note: align the melodies, fit the singer's key and tempo, and give each sung note a verdict.

    extra        it stands for no target note
    wrong_pitch  it is over `pitch_tolerance` from its target note, in the key that the profile allows
    early, late  it is in tune, but over `timing_tolerance` off the beat
    hit          it is in tune and in time

A target note that no sung note stands for is missed. These rules are our own.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring.judging.alignment import Alignment, align
from scoring.judging.fit import Fit, fit_pairs, off_beat
from scoring.notes import CENTS_PER_SEMITONE, MS_PER_SECOND, OCTAVE, ONSET, PITCH, Floats, Notes
from scoring.profile import Profile
from scoring.rounding import DECIMALS

Verdict = Literal["hit", "wrong_pitch", "early", "late", "extra"]

LONGEST_DELAY = 0.5
"""The most by which an uncalibrated clock is taken to be out, in seconds. Our choice."""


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
    """From the singer's own beat, or in a sing-along from the target's onset."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The verdicts on one take, with the alignment and the fit that they rest on."""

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

    `partial` says that the take is still going on, so notes not yet reached are not missed. `along` says that the
    singer heard the target while singing, and so must keep to its key and its clock. If that clock is not known, a
    constant delay is forgiven.

    >>> import sungrecall
    >>> target, recall = sungrecall.melody("C4 D4 E4 F4 G4"), sungrecall.melody("C4 Eb4 E4 F4")
    >>> diagnosis = diagnose(target, recall, sungrecall.load_profile("standard"))
    >>> [note.verdict for note in diagnosis.notes], diagnosis.missed
    (['hit', 'wrong_pitch', 'hit', 'hit'], (4,))
    """
    alignment = align(target, recall, partial=partial, along=along)
    if len(recall) == 0:
        missed = () if partial else tuple(range(len(target)))
        return Diagnosis(notes=(), missed=missed, fit=None, reference=0.0, alignment=alignment)
    wanted, sung = target[alignment.target], recall[alignment.recall]
    fit = fit_pairs(wanted, sung)

    # One note can't show a key of its own, since any pitch would be right, unless more notes are still to come.
    shows_key = len(sung) > 1 or (partial and len(target) > 1)
    key_is_free = profile.allow_other_key and shows_key and not along
    allowed_octave = OCTAVE * fit.octave_shift if profile.allow_other_octave else 0
    allowed_key = fit.key - OCTAVE * fit.octave_shift if key_is_free else 0
    reference = allowed_octave + allowed_key

    shifts = sung[:, PITCH] - wanted[:, PITCH]
    cents = CENTS_PER_SEMITONE * (shifts - reference)
    cents_from_target = CENTS_PER_SEMITONE * (shifts - allowed_octave)
    if along:
        seconds_late = _behind_target(wanted[:, ONSET], sung[:, ONSET], clock_known=clock_known)
    else:
        seconds_late = off_beat(wanted[:, ONSET], sung[:, ONSET], profile.timing_tolerance)
    # Rounded as by `tidy`, so that float error never decides a verdict.
    errors = np.round([cents, cents_from_target, MS_PER_SECOND * seconds_late], DECIMALS) + 0.0

    notes = [NoteVerdict("extra")] * len(recall)
    for i, j, (sharp, from_target, ms) in zip(alignment.target, alignment.recall, errors.T.tolist(), strict=True):
        notes[j] = NoteVerdict(_verdict(sharp, ms, profile), int(i), sharp, from_target, ms)
    due = range(alignment.target[-1] if partial else len(target))
    missed = tuple(sorted(set(due) - set(alignment.target.tolist())))
    return Diagnosis(tuple(notes), missed, fit, float(reference), alignment, along)


def _behind_target(wanted: Floats, sung: Floats, *, clock_known: bool) -> Floats:
    """Seconds by which each sung onset is late on the target's clock. An unknown delay is taken to be their median."""
    late = sung - wanted
    delay = 0 if clock_known else np.clip(np.median(late), -LONGEST_DELAY, LONGEST_DELAY)
    return late - delay


def _verdict(cents: float, ms: float, profile: Profile) -> Verdict:
    if abs(cents) > profile.pitch_tolerance:
        return "wrong_pitch"
    if abs(ms) > MS_PER_SECOND * profile.timing_tolerance:
        return "late" if ms > 0 else "early"
    return "hit"
