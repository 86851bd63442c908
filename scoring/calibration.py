"""What `overall` learned from graded takes."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

PARTS = {
    "pitch": ("notes", "intervals", "traced_pitch"),
    "rhythm": ("onsets", "traced_lengths"),
    "completeness": ("missed", "unsung", "extra"),
}
"""The mistakes that count against each part."""
MISTAKES = tuple(mistake for mistakes in PARTS.values() for mistake in mistakes)


class Validated(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class JuryModel(Validated):
    """A part's log odds of passing are its intercept, less each of its mistakes times that mistake's weight."""

    intercepts: dict[str, Annotated[float, Field(ge=-100, le=100)]]
    weights: dict[str, Annotated[float, Field(ge=0)]]

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if set(self.intercepts) != set(PARTS) or set(self.weights) != set(MISTAKES):
            raise ValueError(f"needs the intercepts {', '.join(PARTS)} and the weights {', '.join(MISTAKES)}")
        return self


class Calibration(Validated):
    format_version: Literal[1] = 1
    source: str
    takes: int
    target_notes: tuple[int, int]
    """The fewest and the most in a target of those takes."""
    target_seconds: tuple[float, float]
    notes: JuryModel
    """For a recall of notes alone."""
    contour: JuryModel | None = None
    """For a recall with a pitch contour."""
