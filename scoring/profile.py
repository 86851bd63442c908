"""Every setting that changes a score."""

from typing import Literal

from pydantic import Field

from scoring.calibration import Calibration, Validated

Rule = Literal["one-to-one", "first-match"]


class Tolerances(Validated):
    """The ±50 ms rules."""

    matching: Rule = "one-to-one"
    onset_tolerance: float = Field(default=0.05, ge=0, le=10)
    offset_tolerance: float = Field(default=0.05, ge=0, le=10)
    offset_ratio: float = Field(default=0.2, ge=0, le=10)
    pitch_tolerance: float = Field(default=50, ge=1, le=1200)


class Profile(Tolerances):
    """Options over one implementation. configs/profiles/standard.toml explains each."""

    format_version: Literal[1] = 1
    name: str

    timing_tolerance: float = Field(ge=0.001, le=10)
    allow_other_key: bool
    allow_other_octave: bool
    pass_threshold: float = Field(ge=0, le=1)
    calibration: Calibration

    length_adjusts: Literal["accuracy", "proportion_correct"]
    remove_tuning: bool
    ngram_denominator: Literal["runs", "intervals"]
    short_melodies: Literal["shorter-runs", "null", "zero"]
    target_gaps: Literal["1ms", "rebuilt"]
    recall_gaps: Literal["1ms", "10ms", "exact"]
    target_keys: Literal["whole", "phrase-openers"]
    harmcore_shifts: Literal["all", "hinted"]
    pmi_shifts: Literal["all", "upward"]
