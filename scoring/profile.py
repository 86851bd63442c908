"""Every setting that changes a score. configs/profiles/standard.toml explains each, and gives its usual value."""

from typing import Literal

from pydantic import Field

from scoring.calibration import Calibration, Validated

Rule = Literal["one-to-one", "first-match"]
NgramDenominator = Literal["runs", "intervals"]
GapRounding = Literal["1ms", "10ms", "rebuilt", "exact"]

# Our bounds on the tolerances. They are wide, and mainly catch a value in the wrong unit.
MIN_SECONDS, MAX_SECONDS = 0.001, 10
MIN_CENTS, MAX_CENTS = 1, 1200
MAX_RATIO = 10


class Tolerances(Validated):
    """The settings of the ±50 ms rules in `measures/matching.py`. The defaults are the published ones."""

    matching: Rule = "one-to-one"
    onset_tolerance: float = Field(default=0.05, ge=0, le=MAX_SECONDS)
    """Seconds."""
    offset_tolerance: float = Field(default=0.05, ge=0, le=MAX_SECONDS)
    """Seconds."""
    offset_ratio: float = Field(default=0.2, ge=0, le=MAX_RATIO)
    """The share of a target note's duration by which its offset may be out, if that is more than `offset_tolerance`."""
    pitch_tolerance: float = Field(default=50, ge=MIN_CENTS, le=MAX_CENTS)
    """Cents. It is also the line between the verdicts hit and wrong_pitch."""


class Profile(Tolerances):
    """A named set of scoring settings. Get one from `sungrecall.load_profile`.

    The published definitions, the musicassessr vignette and today's R package disagree in places. Each disagreement is
    one setting here, so that one implementation can reproduce all three. configs/profiles/standard.toml explains each.
    """

    format_version: Literal[1] = 1
    name: str

    # Verdicts and `overall`, in judging/
    timing_tolerance: float = Field(ge=MIN_SECONDS, le=MAX_SECONDS)
    """Seconds off the beat beyond which a note is early or late."""
    allow_other_key: bool
    allow_other_octave: bool
    allow_partial: bool = False
    """Score only the stretch of the target that was attempted."""
    pass_threshold: float = Field(ge=0, le=1)
    calibration: Calibration

    # Where the published implementations disagree, in measures/accuracy.py and measures/similarity.py
    length_adjusts: Literal["accuracy", "proportion_correct"]
    remove_tuning: bool
    ngram_denominator: NgramDenominator
    short_melodies: Literal["shorter-runs", "null", "zero"]
    target_gaps: Literal["1ms", "rebuilt"]
    recall_gaps: Literal["1ms", "10ms", "exact"]
    target_keys: Literal["whole", "phrase-openers"]
    harmcore_shifts: Literal["all", "hinted"]
    pmi_shifts: Literal["all", "upward"]
