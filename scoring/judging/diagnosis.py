"""What happened to each note. docs/judging.md explains the steps, which are our own:

1. The heard notes are aligned with the target.
2. Those that are left over may be pieces of their neighbours, and target notes may lie within a slur. That gives tones.
3. The singer's key and tempo are fitted to the tones, and each gets a verdict:

    extra        it stands for no target note
    wrong_pitch  it is over `pitch_tolerance` from its target note, in the key that the profile allows
    early, late  it is in tune, but over `timing_tolerance` off the beat
    hit          it is in tune and in time

A target note that no tone stands for is missed. Without clues, the tones are the notes, and nothing is in doubt.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from scoring.judging import doubt
from scoring.judging.alignment import Alignment, align
from scoring.judging.clues import Clues
from scoring.judging.fit import Fit, fit_pairs, off_beat
from scoring.judging.pieces import claim_extras, join_pieces, piece_chances
from scoring.judging.slurs import part_slurs
from scoring.judging.tones import Tone
from scoring.notes import CENTS_PER_SEMITONE, MS_PER_SECOND, OCTAVE, ONSET, PITCH, Floats, Notes
from scoring.profile import Profile
from scoring.rounding import DECIMALS

Verdict = Literal["hit", "wrong_pitch", "early", "late", "extra"]

LONGEST_DELAY = 0.5
"""The most by which an uncalibrated clock is taken to be out, in seconds. Our choice."""
CERTAINTY_DECIMALS = 3


@dataclass(frozen=True)
class NoteVerdict:
    """Sharp and late are positive. An extra note has only its verdict and certainty."""

    verdict: Verdict
    target_index: int | None = None
    cents: float | None = None
    """From the target note moved by `Diagnosis.reference`: the error that the verdict rests on."""
    cents_from_target: float | None = None
    """From the target note as it was played, in the singer's octave."""
    timing_ms: float | None = None
    """From the singer's own beat, or in a sing-along from the target's onset."""
    certainty: float = 1.0
    """How strongly the evidence favours this verdict, from 0 to 1."""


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
    """Semitones by which the target was moved before pitch was judged: as much of the fitted key as is allowed."""
    alignment: Alignment
    """Of the target and the tones."""
    along: bool = False
    """Timing was judged on the target's clock."""
    pitch_doubts: Floats = field(default_factory=lambda: np.zeros(0))
    """For each pair of the alignment, the semitones of its error that may be mishearing."""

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


class _Errors(NamedTuple):
    cents: float
    cents_from_target: float
    cents_doubt: float
    ms: float
    ms_doubt: float


def diagnose(
    target: Notes,
    recall: Notes,
    profile: Profile,
    clues: Clues | None = None,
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
    tones, pieces, absent, strength = _listen(target, recall, clues, unfinished=unfinished, along=along)
    matrix, alignment = _as_alignment(tones, strength)
    wanted, paired = target[alignment.target], [tones[index] for index in alignment.recall]
    fit, slips = _fit_key_and_tempo(wanted, matrix[alignment.recall], bool(clues and profile.allow_other_octave))
    matrix[alignment.recall, PITCH] -= slips
    sung = matrix[alignment.recall]

    # One note can't show a key of its own, since any pitch would be right, unless more notes are still to come.
    shows_key = len(sung) > 1 or (unfinished and len(target) > 1)
    key_is_free = profile.allow_other_key and shows_key and not along
    allowed_octave = OCTAVE * fit.octave_shift if profile.allow_other_octave else 0
    allowed_key = fit.key - OCTAVE * fit.octave_shift if key_is_free else 0
    reference = allowed_octave + allowed_key

    shifts = sung[:, PITCH] - wanted[:, PITCH]
    if along:
        seconds_late = _behind_target(wanted[:, ONSET], sung[:, ONSET], clock_known=clock_known)
    else:
        seconds_late = off_beat(_due(target, matrix, alignment, fit), sung[:, ONSET], profile.timing_tolerance)
    pitch_doubts = timing_doubts = np.zeros(len(paired))
    if clues:
        pitch_doubts = doubt.pitch_doubts(paired, shifts - reference, clues, key_is_free)
        timing_doubts = doubt.timing_doubts(paired)
    cents = CENTS_PER_SEMITONE * np.array([shifts - reference, shifts - allowed_octave, pitch_doubts])
    # Rounded as by `tidy`, so that float error never decides a verdict.
    errors = np.round([*cents, MS_PER_SECOND * seconds_late, MS_PER_SECOND * timing_doubts], DECIMALS) + 0.0

    verdicts = [NoteVerdict("extra", certainty=round(tone.certainty, CERTAINTY_DECIMALS)) for tone in tones]
    for index, tone, slip, row in zip(alignment.recall, paired, slips, errors.T.tolist(), strict=True):
        verdicts[index] = _paired_verdict(tone, _Errors(*row), bool(slip), profile)
    due = range(alignment.target[-1] if unfinished else len(target))
    unsung = sorted(set(due) - set(alignment.target.tolist()))
    missed = {index: round(absent.get(index, 1.0), CERTAINTY_DECIMALS) for index in unsung}
    held = _by_heard_note(tones, verdicts, pieces)
    return Diagnosis(held, matrix, tuple(verdicts), missed, fit, float(reference), alignment, along, pitch_doubts)


def _listen(
    target: Notes, recall: Notes, clues: Clues | None, *, unfinished: bool, along: bool
) -> tuple[list[Tone], dict[int, float], dict[int, float], float]:
    """The tones, the certainties from `join_pieces` and `part_slurs`, and the alignment's strength."""
    tones = [
        Tone(onset, offset, pitch, None, range(j, j + 1), clues.onset_strength(onset) if clues else 1)
        for j, (onset, offset, pitch) in enumerate(recall.tolist())
    ]
    pairs = align(target, recall, np.array(piece_chances(tones)) if clues else 0, unfinished=unfinished, along=along)
    for i, j in zip(pairs.target.tolist(), pairs.recall.tolist(), strict=True):
        tones[j] = replace(tones[j], target=i)
    if clues is None:
        return tones, {}, {}, pairs.strength
    tones, pieces = join_pieces(tones)
    absent: dict[int, float] = {}
    if len(pairs.target) < max(len(target), len(tones)):
        fit = fit_pairs(target[pairs.target], recall[pairs.recall])
        tones, absent = part_slurs(target, claim_extras(target[:, PITCH] + fit.key, tones), clues, fit)
    return tones, pieces, absent, pairs.strength


def _as_alignment(tones: list[Tone], strength: float) -> tuple[Notes, Alignment]:
    pairs = np.array([(tone.target, index) for index, tone in enumerate(tones) if tone.target is not None], np.intp)
    matrix = np.array([(tone.onset, tone.offset, tone.pitch) for tone in tones])
    return matrix, Alignment(pairs[:, 0], pairs[:, 1], strength)


def _fit_key_and_tempo(wanted: Notes, sung: Notes, forgive_slips: bool) -> tuple[Fit, Floats]:
    """With the semitones of each note's octave slip, which the fit is made without."""
    fit, slips = fit_pairs(wanted, sung), np.zeros(len(sung))
    if forgive_slips:
        slips = doubt.octave_slips(sung[:, PITCH] - wanted[:, PITCH] - fit.key, wanted[:, PITCH])
    return fit_pairs(wanted, sung - np.outer(slips, [0, 0, 1])) if slips.any() else fit, slips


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


def _paired_verdict(tone: Tone, errors: _Errors, slipped_an_octave: bool, profile: Profile) -> NoteVerdict:
    wrong = doubt.is_beyond(errors.cents, errors.cents_doubt, profile.pitch_tolerance)
    mistimed = doubt.is_beyond(errors.ms, errors.ms_doubt, MS_PER_SECOND * profile.timing_tolerance)
    verdict: Verdict
    if wrong > 0.5:
        verdict, certainty = "wrong_pitch", wrong
    elif mistimed > 0.5:
        verdict, certainty = "late" if errors.ms > 0 else "early", (1 - wrong) * mistimed
    else:
        verdict, certainty = "hit", (1 - wrong) * (1 - mistimed)
    certainty *= tone.certainty * (doubt.OCTAVE_SLIP_CERTAINTY if slipped_an_octave else 1)
    certainty = round(certainty, CERTAINTY_DECIMALS)
    return NoteVerdict(verdict, tone.target, errors.cents, errors.cents_from_target, errors.ms, certainty)


def _by_heard_note(
    tones: list[Tone], verdicts: list[NoteVerdict], pieces: dict[int, float]
) -> tuple[tuple[NoteVerdict, ...], ...]:
    """A piece's verdict is no more certain than that it is a piece."""
    held: list[list[NoteVerdict]] = [[] for _ in range(tones[-1].heard.stop)]
    for tone, verdict in zip(tones, verdicts, strict=True):
        for index in tone.heard:
            certainty = round(verdict.certainty * pieces.get(index, 1), CERTAINTY_DECIMALS)
            held[index].append(replace(verdict, certainty=certainty) if index in pieces else verdict)
    return tuple(map(tuple, held))
