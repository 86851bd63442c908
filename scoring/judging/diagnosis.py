"""What happened to each note. docs/reference/judging.md gives the rules. The steps are our own:

1. The heard notes are aligned with the target.
2. Those that are left over may be pieces of their neighbours, and target notes may lie within a slur. That gives tones.
3. The singer's key and tempo are fitted to the tones, and each gets a verdict.

A target note that no tone stands for is missed. Live verdicts come from the same steps, on what has been heard so far.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scoring.judging.alignment import Alignment, align
from scoring.judging.fit import Fit, fit_pairs, off_beat
from scoring.judging.key import octave_slips, running_key
from scoring.judging.likeness import likeness
from scoring.judging.tones import Tone, find_tones
from scoring.judging.verdicts import DECIMALS, NoteErrors, NoteVerdict, allowances, extra_verdict, paired_verdict
from scoring.notes import CENTS_PER_SEMITONE, MS_PER_SECOND, OCTAVE, OFFSET, ONSET, PITCH, Floats, Notes
from scoring.profile import Profile
from scoring.rounding import tidy

LONGEST_DELAY = 0.5
"""The most by which an uncalibrated clock is taken to be out, in seconds. Our choice."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The verdicts on one take, with the alignment and the fit that they rest on."""

    held: tuple[tuple[NoteVerdict, ...], ...]
    """For each heard note, the verdict on the tone that it is or is part of, or on each of those that it holds."""
    tones: Notes
    verdicts: tuple[NoteVerdict, ...]
    """One for each tone. These are what is counted."""
    missed: dict[int, float]
    """The certainty for each target note, counted from 0, that no tone stands for."""
    fit: Fit | None
    """None if nothing was sung."""
    reference: float
    """Semitones by which the target is moved: as much of the fitted key as is allowed."""
    alignment: Alignment
    """Of the target and the tones."""
    along: bool = False
    """Timing was judged on the target's clock."""
    likeness: float = 0
    references: Floats = field(default_factory=lambda: np.zeros(0))
    """For each pair of the alignment, the `reference` after any slip or drift of the key."""

    @property
    def notes(self) -> tuple[NoteVerdict, ...]:
        """One verdict for each heard note. Of several, that is the first with the gravest fault."""
        return tuple(
            max(verdicts, key=lambda one: (one.verdict == "wrong_pitch", one.verdict != "hit"))
            for verdicts in self.held
        )

    @property
    def reached(self) -> int:
        """How many target notes lie behind the singer: the index of the next one due."""
        return int(self.alignment.target[-1]) + 1 if self.verdicts else 0

    def keys(self, target_notes: int) -> Floats:
        """The semitones by which each target note was moved. One that was not sung goes by those around it."""
        if self.fit is None:
            return np.zeros(target_notes)
        return np.asarray(np.interp(np.arange(target_notes), self.alignment.target, self.references))

    def renumbered(self, first: int) -> "Diagnosis":
        """For a longer target, of which this one's is the part that begins at note `first`."""
        if not first:
            return self

        def moved(notes: tuple[NoteVerdict, ...]) -> tuple[NoteVerdict, ...]:
            return tuple(
                note if note.target_index is None else replace(note, target_index=note.target_index + first)
                for note in notes
            )

        return replace(
            self,
            held=tuple(map(moved, self.held)),
            verdicts=moved(self.verdicts),
            missed={index + first: certainty for index, certainty in self.missed.items()},
            alignment=replace(self.alignment, target=self.alignment.target + first),
        )

    @cached_property
    def paired(self) -> Notes:
        """The tones that stand for target notes, in the order of `alignment.target`."""
        return self.tones[self.alignment.recall]


def diagnose(
    target: Notes,
    recall: Notes,
    profile: Profile,
    *,
    unfinished: bool = False,
    along: bool = False,
    clock_known: bool = True,
) -> Diagnosis:
    """Judge each note. Both melodies must be in onset order.

    `unfinished` says that notes not yet reached are not missed. `along` says that the singer heard the target while
    singing, and so must keep to its key and its clock. If that clock is not known, a constant delay is forgiven.

    >>> import sungrecall
    >>> target, recall = sungrecall.melody("C4 D4 E4 F4 G4"), sungrecall.melody("C4 Eb4 E4 F4")
    >>> diagnosis = diagnose(target, recall, sungrecall.load_profile("standard"))
    >>> [note.verdict for note in diagnosis.notes], list(diagnosis.missed)
    (['hit', 'wrong_pitch', 'hit', 'hit'], [4])
    """
    if len(recall) == 0:
        missed = dict.fromkeys(range(0 if unfinished else len(target)), 1.0)
        return Diagnosis((), recall, (), missed, fit=None, reference=0.0, alignment=align(target, recall))
    pairs = align(target, recall, unfinished=unfinished, along=along)
    tones, absent = find_tones(target, recall, pairs)
    matrix, alignment = _as_alignment(tones, pairs.strength)
    wanted = target[alignment.target]
    fit = fit_pairs(wanted, matrix[alignment.recall])
    slips = octave_slips(matrix[alignment.recall, PITCH] - wanted[:, PITCH] - fit.key, wanted[:, PITCH])
    if profile.allow_other_octave and slips.any():
        matrix[alignment.recall, PITCH] -= slips
        fit = fit_pairs(wanted, matrix[alignment.recall])
    sung = matrix[alignment.recall]
    shifts, seconds = sung[:, PITCH] - wanted[:, PITCH], sung[:, OFFSET] - sung[:, ONSET]

    # One note can't show a key of its own, since any pitch would be right, unless more notes are still to come.
    shows_key = len(sung) > 1 or (unfinished and len(target) > 1)
    key_is_free = profile.allow_other_key and shows_key and not along
    allowed_octave = OCTAVE * fit.octave_shift if profile.allow_other_octave else 0
    reference = allowed_octave + (fit.key - OCTAVE * fit.octave_shift if key_is_free else 0)
    references = reference + (running_key(shifts, seconds) - fit.key if key_is_free else np.zeros(len(sung)))

    if along:
        seconds_late = _behind_target(wanted[:, ONSET], sung[:, ONSET], clock_known=clock_known)
    else:
        seconds_late = off_beat(_due(target, matrix, alignment, fit), sung[:, ONSET], profile.timing_tolerance)
    cents, from_target = CENTS_PER_SEMITONE * (shifts - references), CENTS_PER_SEMITONE * (shifts - allowed_octave)
    errors = [cents, from_target, MS_PER_SECOND * seconds_late, allowances(cents, seconds, key_is_free=key_is_free)]

    verdicts = [extra_verdict(tone, fit.tempo_ratio) for tone in tones]
    for index, (onset, offset, _), *row in zip(alignment.recall, wanted.tolist(), *errors, strict=True):
        verdicts[index] = paired_verdict(tones[index], NoteErrors(*map(tidy, row)), offset - onset, profile)
    due = range(alignment.target[-1] if unfinished else len(target))
    unsung = sorted(set(due) - set(alignment.target.tolist()))
    return Diagnosis(
        held=_by_heard_note(tones, verdicts),
        tones=matrix,
        verdicts=tuple(verdicts),
        missed={index: round(absent.get(index, 1.0), DECIMALS) for index in unsung},
        fit=fit,
        reference=float(reference),
        alignment=alignment,
        along=along,
        likeness=likeness(target, wanted, shifts - fit.key, pairs.strength),
        references=references,
    )


def _as_alignment(tones: list[Tone], strength: float) -> tuple[Notes, Alignment]:
    pairs = np.array([(tone.target, index) for index, tone in enumerate(tones) if tone.target is not None], np.intp)
    matrix = np.array([(tone.onset, tone.offset, tone.pitch) for tone in tones])
    return matrix, Alignment(pairs[:, 0], pairs[:, 1], strength)


def _due(target: Notes, tones: Notes, pairs: Alignment, fit: Fit) -> Floats:
    """Each paired note's onset in the target, moved by as much as the notes left out or added before it explain.

    Someone who skips a note need not wait it out, so one mistake is not charged again as timing.
    """
    wanted, sung = target[:, ONSET], tones[:, ONSET] / fit.tempo_ratio
    skipped = wanted[pairs.target[1:]] - wanted[pairs.target[:-1] + 1]
    added = sung[pairs.recall[1:]] - sung[pairs.recall[:-1] + 1]
    explained = np.clip(np.diff(sung[pairs.recall]) - np.diff(wanted[pairs.target]), -skipped, added)
    return np.asarray(wanted[pairs.target] + np.append(0, np.cumsum(explained)))


def _behind_target(wanted: Floats, sung: Floats, *, clock_known: bool) -> Floats:
    """Seconds by which each sung onset is late on the target's clock. An unknown delay is taken to be their median."""
    late = sung - wanted
    delay = 0 if clock_known else np.clip(np.median(late), -LONGEST_DELAY, LONGEST_DELAY)
    return late - delay


def _by_heard_note(tones: list[Tone], verdicts: list[NoteVerdict]) -> tuple[tuple[NoteVerdict, ...], ...]:
    held: list[list[NoteVerdict]] = [[] for _ in range(tones[-1].heard.stop)]
    for tone, verdict in zip(tones, verdicts, strict=True):
        for index in tone.heard:
            held[index].append(verdict)
    return tuple(map(tuple, held))
