"""How a take was sung, and the JSON file that keeps this beside its audio."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scoring.errors import InputError

Mode = Literal["recall", "along", "long_note"]


class Conditions(BaseModel):
    """All that scoring needs beyond the target, the audio and the profile."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    mode: Mode = "recall"
    transpose: float = Field(default=0, ge=-48, le=48)
    """Semitones added to the target before it was played."""
    latency: float | None = Field(default=None, ge=0, le=5)
    """The round trip in seconds, taken off the sung times. With `timing_unverified` it is only the driver's claim."""
    lead_in: float = Field(default=0, ge=0)
    """Seconds of the recording before the target's time 0 was played, such as a count-in."""
    flags: tuple[str, ...] = ()
    """Faults seen while recording, which the audio alone can't show."""
    device: dict[str, str | int | float] = {}

    @property
    def clock_known(self) -> bool:
        return self.latency is not None and "timing_unverified" not in self.flags


def conditions_path(audio: Path) -> Path:
    return audio.with_suffix(".json")


def read_conditions(audio: Path) -> Conditions:
    """The conditions saved beside a take, or the defaults if there are none."""
    return saved_conditions(audio) or Conditions()


def saved_conditions(audio: Path) -> Conditions | None:
    """None if there is no JSON file, or if it is another program's: one with nothing that bears on the score."""
    path = conditions_path(audio)
    if not path.is_file():
        return None
    try:
        saved = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} does not describe a take: it is not valid JSON ({error}).") from None
    if not isinstance(saved, dict) or not saved.keys() & {"format_version", "mode", "transpose", "latency", "lead_in"}:
        return None
    try:
        return Conditions.model_validate(saved)
    except ValidationError as error:
        invalid = error.errors()[0]
        where = ".".join(map(str, invalid["loc"]))
        raise InputError(f"{path} does not describe a take: {where}: {invalid['msg']}.") from None
