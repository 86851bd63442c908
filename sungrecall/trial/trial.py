"""One trial: what was played, what was asked and how it was recorded. `declare.py` makes one from what users give."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AwareDatetime,
    ConfigDict,
    Field,
    InstanceOf,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from realtime.hearing.trackers import TrackerChoice, choose_tracker
from scoring.errors import InputError
from scoring.notes import Notes, in_order
from scoring.profile import Profile
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.notation.written import Notation
from sungrecall.formats.quoting import excerpt
from sungrecall.messages import did_you_mean
from sungrecall.trial.profiles import load_profile, profile_as_saved
from sungrecall.trial.settings import (
    NO_DISTRACTOR,
    SETTINGS,
    Accompaniment,
    Ending,
    Hearing,
    Kind,
    Playing,
    ProfileChanges,
    Reading,
    Request,
    TrackOfAFile,
    names_in,
)

SHORTEST_FILLED_DELAY = 1.5
"""Seconds."""
WHO_AND_WHEN = frozenset({"singer", "started", "melody"})
"""These let a folder of takes do without a manifest. They bear on no score."""
ALWAYS_STATED = {"mode", "transpose", "latency", "lead_in", "device"}


class Trial(Kind, Accompaniment, Request, ProfileChanges, Playing, Ending, Hearing, TrackOfAFile, Reading):
    """Its settings, with the target and the profile that they name, and what was learnt in playing and recording it."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    target: Annotated[
        Notes,
        PlainValidator(lambda notes: as_melody(notes, "The target")),
        PlainSerializer(lambda notes: notes.tolist()),
    ] = Field(default_factory=lambda: np.empty((0, 3)))
    """As written. It has no notes for a take that is only transcribed."""
    notation: InstanceOf[Notation] | None = Field(default=None, exclude=True)
    profile: Annotated[InstanceOf[Profile], PlainSerializer(profile_as_saved)] = Field(default_factory=load_profile)

    stimulus_sha256: str | None = None
    """Once this is known, the target is in the key of the stimulus."""
    backing_sha256: str | None = None
    distractor_sha256: str | None = None
    distractor_seed: int | None = None
    """Of a built-in distractor."""
    recordings: dict[str, Path] = Field(default={}, exclude=True)
    """Where the `stimulus`, `backing` and `distractor` are, by those words, until they are played or taken out."""

    lead_in: float = 0.0
    """Seconds of the recording before the target's time 0, such as a count-in. Negative if its opening was skipped."""
    device: dict[str, str | int | float] = Field(default={})
    flags: tuple[str, ...] = ()
    """Faults that the recall alone can't show. With `timing_unverified`, `latency` is only the driver's claim."""

    singer: str | None = None
    started: AwareDatetime | None = None
    melody: str | None = None
    """The target's name."""

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        first, last, count = self.from_note or 1, self.to_note, len(self.target)
        if last and last < first:
            raise InputError(f"The range of notes ends before it begins: from note {first} to note {last}.")
        if 0 < count < (last or first):
            raise InputError(f"There is no note {last or first}: the target has {count}.")
        if self.mode == "long_note" and len(self.asked) > 1 and count:
            raise InputError(f"A long note needs a target of one note, such as A3, and this one has {len(self.asked)}.")
        if self.distractor != NO_DISTRACTOR and self.delay < SHORTEST_FILLED_DELAY:
            raise InputError(f"A `distractor` needs a `delay` of {SHORTEST_FILLED_DELAY} seconds or more.")
        if self.mode == "along" and (self.hearings > 1 or self.delay or self.start_note or self.metronome):
            raise InputError("A sing-along has its own count, so no more hearings, delay, start_note or metronome.")
        _ = self.rules, self.tracker_choice  # each raises for what it can't take
        return self

    @property
    def asked(self) -> range:
        """The indices of the target notes that were to be sung."""
        return range((self.from_note or 1) - 1, self.to_note or len(self.target))

    @property
    def as_played(self) -> Notes:
        """The whole target as the singer heard it: in onset order, and transposed."""
        return np.asarray(in_order(self.target) + np.array([0, 0, self.transpose]))

    @property
    def notes_to_sing(self) -> Notes:
        return self.as_played[self.asked.start : self.asked.stop]

    @property
    def rules(self) -> Profile:
        """The profile with this trial's changes, and held to what the singer was asked to match."""
        changes = {name: getattr(self, name) for name in ProfileChanges.model_fields}
        if self.must_match:
            changes["allow_other_key"] = self.must_match == "intervals"
            changes["allow_other_octave"] = self.must_match != "key_and_octave"
        return load_profile(self.profile, **changes)

    @property
    def tracker_choice(self) -> TrackerChoice:
        weights = self.crepe_weights or os.environ.get("SUNGRECALL_CREPE_WEIGHTS")
        return choose_tracker(self.tracker, self.crepe_size, Path(weights).absolute() if weights else None)

    @property
    def clock_is_known(self) -> bool:
        """Whether the delays of both the device and the file are known, so that sung times can be trusted."""
        return self.latency is not None and {"timing_unverified", "encoder_delay_unknown"}.isdisjoint(self.flags)

    @property
    def conditions(self) -> dict[str, Any]:
        """For a result's provenance: all that is not as usual, and is not stated elsewhere in it."""
        elsewhere = {"target", "profile", "flags", "tracker", "crepe_size", *names_in(ProfileChanges, Reading)}
        unusual = self.model_dump(exclude_defaults=True, exclude={*elsewhere, *WHO_AND_WHEN, *names_in(Ending)})
        return self.model_dump(include=ALWAYS_STATED) | unusual

    def recording_delay(self, start: float) -> float:
        """Seconds by which sung times run ahead of the target's, for a recording that was heard from `start`."""
        lead_in = self.lead_in and self.lead_in - start
        return lead_in + (self.latency or 0)

    def changed(self, **values: Any) -> Self:
        """For our own values, which are not checked again."""
        return self.model_copy(update=values)

    def with_flags(self, flags: Iterable[str]) -> Self:
        return self.changed(flags=tuple(dict.fromkeys([*self.flags, *flags])))


def checked_trial(values: Mapping[str, Any]) -> Trial:
    """It raises `InputError` for the first value that is wrong."""
    try:
        return Trial.model_validate(values)
    except ValidationError as error:
        raise InputError(explain_invalid(error)) from None


def explain_invalid(error: ValidationError) -> str:
    invalid = error.errors()[0]
    name = str(invalid["loc"][0]) if invalid["loc"] else ""
    if invalid["type"] == "extra_forbidden":
        return f"There is no setting called `{name}`.{did_you_mean(name, SETTINGS)}"
    if invalid["type"] == "value_error":
        return f"{name}: {invalid['ctx']['error']}." if name else str(invalid["ctx"]["error"])
    wanted = invalid["msg"].removeprefix("Input ").partition(", unable to")[0]
    return f"`{name}` {wanted}, not '{excerpt(str(invalid['input']))}'."
