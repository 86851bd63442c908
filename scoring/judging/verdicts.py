"""One note's verdict, and its credit.

extra        it stands for no target note
wrong_pitch  it is off by more than `pitch_tolerance` and its allowance, in the key that the profile allows
early, late  it is in tune, but over `timing_tolerance` off the beat
hit          it is in tune and in time
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from scoring.judging.joins import chance
from scoring.judging.tones import Tone
from scoring.notes import MS_PER_SECOND, Floats
from scoring.profile import Profile
from scoring.robust import median

Verdict = Literal["hit", "wrong_pitch", "early", "late", "extra"]

PITCH_CREDIT = (0.4, 3.5)
"""Between these multiples of `pitch_tolerance` a note's credit falls from 1 to 0: by default, 20 and 175 cents."""
TIMING_CREDIT, MOST_FOR_TIMING = (0.5, 4.5), 0.75
"""Between these multiples of `timing_tolerance` a note loses up to this share: by default, from 50 to 450 ms."""
FULL_WEIGHT = 0.5
"""Seconds. A note weighs as much as it lasts, up to this."""
SURELY_EXTRA = (0.5, 0.6)
"""Between these certainties an extra note gains its weight."""
NEAR_MISS_CENTS = 150
"""A wrong note that is no further off is on the semitone next to the right one."""

# The allowance, in cents
FOR_BREVITY, MOST_FOR_BREVITY = 0.09, 35  # over the squared length: 9 cents for 0.1 s, and 1 for 0.3 s
FOR_SCATTER, MOST_FOR_SCATTER = 3.5, 30  # times the median error of the notes in tune; a semitone must stay wrong
IN_TUNE = 50

UNSURE_WITHIN, UNSURE_OF_ALLOWANCE = 0.05, 0.4
"""The odds of a verdict grow by a factor of e for this share of the tolerance, plus this share of the allowance."""
DECIMALS = 3
_LEAST_SECONDS = 0.01


@dataclass(frozen=True)
class NoteVerdict:
    """Sharp and late are positive. An extra note has no errors."""

    verdict: Verdict
    target_index: int | None = None
    cents: float | None = None
    """From the target note in the key that the singer was held to there: the error that the verdict rests on."""
    cents_from_target: float | None = None
    """From the target note as it was played, in the singer's octave."""
    timing_ms: float | None = None
    """From the singer's own beat, or in a sing-along from the target's onset."""
    certainty: float = 1.0
    """How strongly the evidence favours this verdict, from 0 to 1."""
    allowance: float | None = None
    """The cents beyond `pitch_tolerance` by which it could be off and not be called wrong."""
    credit: float = 0.0
    weight: float = 0.0
    """What it counts for in `correctness`, from 0 to 1."""

    @property
    def is_near_miss(self) -> bool:
        return self.verdict == "wrong_pitch" and abs(self.cents or 0) <= NEAR_MISS_CENTS


class NoteErrors(NamedTuple):
    cents: float
    cents_from_target: float
    ms: float
    allowance: float


def allowances(cents: Floats, seconds: Floats, *, key_is_free: bool) -> Floats:
    """A short note's pitch is known only so well, and a key no better than the notes agree on it."""
    in_tune = np.abs(cents)[np.abs(cents) < IN_TUNE]
    scatter = median(in_tune) if key_is_free and len(in_tune) else 0
    for_brevity = np.minimum(FOR_BREVITY / np.maximum(seconds, _LEAST_SECONDS) ** 2, MOST_FOR_BREVITY)
    return np.asarray(np.rint(for_brevity + min(FOR_SCATTER * scatter, MOST_FOR_SCATTER)))


def note_weight(seconds: float) -> float:
    return round(min(max(float(seconds), _LEAST_SECONDS) / FULL_WEIGHT, 1), DECIMALS)


def extra_verdict(tone: Tone, tempo_ratio: float) -> NoteVerdict:
    """It weighs nothing where it is as likely to be a piece of its neighbour."""
    weight = note_weight(tone.seconds / tempo_ratio) * float(np.interp(tone.certainty, SURELY_EXTRA, (0, 1)))
    return NoteVerdict("extra", certainty=round(tone.certainty, DECIMALS), weight=round(weight, DECIMALS))


def paired_verdict(tone: Tone, errors: NoteErrors, target_seconds: float, profile: Profile) -> NoteVerdict:
    timing_tolerance = MS_PER_SECOND * profile.timing_tolerance
    wrong = _is_beyond(errors.cents, profile.pitch_tolerance, errors.allowance)
    mistimed = _is_beyond(errors.ms, timing_tolerance, allowance=0)
    verdict: Verdict
    if wrong > 0.5:
        verdict, certainty = "wrong_pitch", wrong
    elif mistimed > 0.5:
        verdict, certainty = "late" if errors.ms > 0 else "early", (1 - wrong) * mistimed
    else:
        verdict, certainty = "hit", (1 - wrong) * (1 - mistimed)
    for_pitch = np.interp(abs(errors.cents) / profile.pitch_tolerance, PITCH_CREDIT, (1, 0))
    for_timing = np.interp(abs(errors.ms) / timing_tolerance, TIMING_CREDIT, (1, 1 - MOST_FOR_TIMING))
    return NoteVerdict(
        verdict,
        tone.target,
        errors.cents,
        errors.cents_from_target,
        errors.ms,
        certainty=round(certainty * tone.certainty, DECIMALS),
        allowance=errors.allowance,
        credit=round(float(for_pitch * for_timing), DECIMALS),
        weight=note_weight(target_seconds),
    )


def _is_beyond(error: float, tolerance: float, allowance: float) -> float:
    """The chance that an error is over the tolerance. It is even where the error is over by just its allowance."""
    return chance((abs(error) - tolerance - allowance) / (UNSURE_WITHIN * tolerance + UNSURE_OF_ALLOWANCE * allowance))
