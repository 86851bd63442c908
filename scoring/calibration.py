"""What `overall` learned from graded takes.

`judging/jury_fitting.py` fits these numbers and `judging/overall.py` applies them. Those that ship are in
configs/calibration.toml. A calibration of format 1 or 2 still loads, but it weighs other mistakes and was fitted on an
earlier judging, so it is best refitted.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

PARTS: dict[str, tuple[str, ...]] = {
    "pitch": ("off_pitch", "wrong", "off_intervals"),
    "rhythm": ("onsets", "off_tempo"),
    "completeness": ("left_out", "added", "run_together"),
}
"""The mistakes that count against each part of `overall`. `judging/mistakes.py` measures them."""
MISTAKES = tuple(mistake for mistakes in PARTS.values() for mistake in mistakes)
SECOND_PARTS = {"pitch": ("off_pitch", "wrong"), "rhythm": ("onsets",), "completeness": ("left_out", "added")}
"""Those that format 2 weighs."""
FIRST_PARTS: dict[str, tuple[str, ...]] = {
    "pitch": ("notes", "intervals", "traced_pitch"),
    "rhythm": ("onsets", "traced_lengths"),
    "completeness": ("missed", "unsung", "extra"),
}
"""The same in format 1. `judging/first_mistakes.py` measures them."""

MAX_INTERCEPT = 100
"""In log odds, either way. Our bound on a file edited by hand: far beyond what a fit gives."""


class Validated(BaseModel):
    """Settings that can't be changed once read. An unknown name, NaN or infinity is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class JuryModel(Validated):
    """A part's log odds of passing are its intercept, less each of its mistakes times that mistake's weight."""

    intercepts: dict[str, Annotated[float, Field(ge=-MAX_INTERCEPT, le=MAX_INTERCEPT)]]
    """By part: the log odds that a take with no mistakes passes it."""
    weights: dict[str, Annotated[float, Field(ge=0)]]
    """By mistake: the log odds lost for each unit of it. Never negative, so a mistake can't raise a score."""


class Calibration(Validated):
    """The fitted models, and a description of the takes that they were fitted on."""

    format_version: Literal[1, 2, 3] = 1
    source: str
    """Where the takes came from, in words. Each result's provenance repeats it."""
    takes: int
    target_notes: tuple[int, int]
    """The fewest and the most in a target of those takes."""
    target_seconds: tuple[float, float]
    """The shortest and the longest target."""
    notes: JuryModel
    contour: JuryModel | None = None
    """Stored by format 1, and not used: a take is judged by its notes."""

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        return {1: FIRST_PARTS, 2: SECOND_PARTS, 3: PARTS}[self.format_version]

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        mistakes = [mistake for mistakes in self.parts.values() for mistake in mistakes]
        for model in (self.notes, self.contour or self.notes):
            if set(model.intercepts) != set(PARTS) or set(model.weights) != set(mistakes):
                raise ValueError(f"needs the intercepts {', '.join(PARTS)} and the weights {', '.join(mistakes)}")
        return self
