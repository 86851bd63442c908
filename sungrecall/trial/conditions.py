"""How a take was sung, and the JSON file that keeps this beside its audio."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
)

from scoring.errors import InputError
from scoring.notes import Notes, in_order
from scoring.profile import Profile
from sungrecall.formats.recalls import AUDIO_SUFFIXES
from sungrecall.formats.recordings.audio import can_decode

Mode = Literal["recall", "along", "long_note"]
MustMatch = Literal["intervals", "key", "key_and_octave"]
OUR_KEYS = {"format_version", "mode", "transpose", "latency", "lead_in", "any_sound", "from_note", "to_note"}
"""A JSON file with none of these is another program's."""
ABOUT_THE_TAKE = {"singer", "started", "melody", "target", "profile", "allow_partial"}
"""These let a folder of takes do without a manifest. They stay out of a result's provenance."""
_NEWER_KEYS = {"any_sound", "from_note", "to_note", "must_match", "stimulus", *ABOUT_THE_TAKE}


class Conditions(BaseModel):
    """All that scoring needs beyond the target, the audio and the profile, and who sang what and when."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    mode: Mode = "recall"
    transpose: float = Field(default=0, ge=-48, le=48)
    """Semitones added to the target before it was played."""
    latency: float | None = Field(default=None, ge=0, le=5)
    """The round trip in seconds, taken off the sung times. With `timing_unverified` it is only the driver's claim."""
    lead_in: float = 0
    """Seconds of the recording before the target's time 0, such as a count-in. Negative if its opening was skipped."""
    flags: tuple[str, ...] = ()
    """Faults seen while recording, which the audio alone can't show."""
    device: dict[str, str | int | float] = {}
    any_sound: bool = False
    """Whether every pitched sound counts, and not only singing, as when the recall is played."""
    from_note: int | None = Field(default=None, ge=1)
    to_note: int | None = Field(default=None, ge=1)
    """The first and the last target note that were to be sung, counted from 1."""
    must_match: MustMatch | None = None
    """What the singer was asked to match. It overrules the profile on other keys and octaves."""
    stimulus: dict[str, str | bool | int | float] = {}
    """What was played, unless that was one hearing of the synthesiser."""
    singer: str | None = None
    started: AwareDatetime | None = None
    melody: str | None = None
    """The target's name."""
    target: tuple[tuple[float, float, float], ...] | None = None
    """Its notes, before transposition."""
    profile: str | None = None
    allow_partial: bool = False
    """How it was scored at the time, for a batch of a folder. `profile` is a name or a path, or None for standard."""

    @model_serializer(mode="wrap")
    def _newer_keys_only_if_set(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Version 0.1 refuses a key that it does not know, and can still read every other take."""
        return {name: value for name, value in dump(self).items() if value or name not in _NEWER_KEYS}

    @property
    def clock_known(self) -> bool:
        return self.latency is not None and "timing_unverified" not in self.flags


PLAIN_TAKE = Conditions()


def as_played(target: Notes, conditions: Conditions) -> Notes:
    """The target as the singer heard it: in onset order, and transposed."""
    return np.asarray(in_order(target) + np.array([0, 0, conditions.transpose]))


def rules_for(profile: Profile, conditions: Conditions) -> Profile:
    """The profile, held to what the singer was asked to match."""
    if conditions.must_match is None:
        return profile
    allowed = {
        "allow_other_key": conditions.must_match == "intervals",
        "allow_other_octave": conditions.must_match != "key_and_octave",
    }
    return profile.model_copy(update=allowed)


def notes_asked_for(target: Notes, conditions: Conditions) -> range:
    """The indices of the target notes that were to be sung."""
    first, last = conditions.from_note or 1, conditions.to_note or len(target)
    if max(first, last) > len(target):
        raise InputError(f"There is no note {max(first, last)}: the target has {len(target)}.")
    if last < first:
        raise InputError(f"The range of notes ends before it begins: from note {first} to note {last}.")
    return range(first - 1, last)


def recording_delay(conditions: Conditions, start: float) -> float:
    """Seconds by which sung times run ahead of the target's, for a recording that was heard from `start`."""
    lead_in = conditions.lead_in and conditions.lead_in - start
    return lead_in + (conditions.latency or 0)


def with_flags(conditions: Conditions, flags: Iterable[str]) -> Conditions:
    return conditions.model_copy(update={"flags": tuple(dict.fromkeys([*conditions.flags, *flags]))})


def take_conditions(recall: object, **overrides: Any) -> Conditions:
    """The conditions saved beside a recording, if any, with each override that is not None put in their place."""
    saved = Conditions()
    if isinstance(recall, str | os.PathLike) and _may_have_conditions(Path(recall)):
        saved = read_conditions(Path(recall))
    changes = {name: value for name, value in overrides.items() if value is not None}
    if "latency" in changes:
        changes["flags"] = [flag for flag in saved.flags if flag != "timing_unverified"]
    try:
        return Conditions.model_validate(saved.model_dump() | changes) if changes else saved
    except ValidationError as error:
        invalid = error.errors()[0]
        raise InputError(f"{invalid['loc'][0]}: {invalid['msg']}, not {invalid['input']}.") from None


def _may_have_conditions(recall: Path) -> bool:
    """Only a recording has them. Opening the file tells, but is slow, so that comes last."""
    if recall.suffix.lower() in AUDIO_SUFFIXES:
        return True
    return recall.is_file() and conditions_path(recall).is_file() and can_decode(recall)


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
    if not isinstance(saved, dict) or not saved.keys() & OUR_KEYS:
        return None
    try:
        return Conditions.model_validate(saved)
    except ValidationError as error:
        invalid = error.errors()[0]
        where = ".".join(map(str, invalid["loc"]))
        raise InputError(f"{path} does not describe a take: {where}: {invalid['msg']}.") from None
