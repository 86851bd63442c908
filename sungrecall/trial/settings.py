"""Every setting of a trial, declared once: its name, type, limits, default and meaning.

A study file, a manifest's row, the command's options, a saved take's JSON and Python's keywords are all read from these
groups. To add a setting, add its line here and use it where it bears. The limits are our own choices.
"""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from realtime.synth import Timbre

Mode = Literal["recall", "along", "long_note"]
MustMatch = Literal["intervals", "key", "key_and_octave"]

NO_DISTRACTOR = "none"
DISTRACTORS = ("tones", "noise", NO_DISTRACTOR)
SLOWEST_BPM, FASTEST_BPM = 30, 240
LONGEST_TAKE = 3600
"""Seconds."""


def _beats_a_minute(bpm: float) -> float:
    if bpm and not SLOWEST_BPM <= bpm <= FASTEST_BPM:
        raise ValueError(f"give {SLOWEST_BPM} to {FASTEST_BPM} beats a minute, or 0 for none")
    return bpm


class SettingsGroup(BaseModel):
    """The first line of a group's docstring is its heading in `--help`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Kind(SettingsGroup):
    """The trial

    A study gives the first by a block's type, and the second with each melody.
    """

    mode: Mode = Field(default="recall", description="After the target, along with it, or one held note.")
    stimulus: str | None = Field(
        default=None, description="The recording that is played as the model. It sets the key, and is not the singer."
    )


class Accompaniment(SettingsGroup):
    """The trial"""

    backing: str | None = Field(default=None, description="The recording that is played during the singing.")


class Request(SettingsGroup):
    """What the singer is asked for"""

    transpose: float = Field(default=0.0, ge=-48, le=48, description="Semitones added to the target when it is played.")
    must_match: MustMatch | None = Field(
        default=None, description="What the singer has to match. By default the profile decides."
    )
    from_note: int | None = Field(default=None, ge=1, description="The first note to be sung, counted from 1.")
    to_note: int | None = Field(default=None, ge=1, description="The last note to be sung.")
    latency: float | None = Field(
        default=None, ge=0, le=5, description="Seconds of device delay to take off the sung times."
    )


class ProfileChoice(SettingsGroup):
    """How it is scored

    A study has one profile for all its trials, and a `Trial` holds the profile that is named here.
    """

    profile: str = Field(default="standard", description="standard, vignette, musicassessr, or a TOML file of yours.")


class ProfileChanges(SettingsGroup):
    """How it is scored

    Each that is given overrules the profile, which also checks it.
    """

    allow_partial: bool | None = Field(default=None, description="Score only the stretch that was attempted.")
    matching: Literal["one-to-one", "first-match"] | None = Field(
        default=None, description="How the ±50 ms rules pair notes."
    )
    onset_tolerance: float | None = Field(default=None, description="Seconds by which an onset may be out.")
    offset_tolerance: float | None = Field(default=None, description="Seconds by which an offset may be out, at least.")
    offset_ratio: float | None = Field(default=None, description="The same, as a share of the note's duration.")
    pitch_tolerance: float | None = Field(default=None, description="Cents by which a right note may be out.")
    timing_tolerance: float | None = Field(default=None, description="Seconds before a note is called early or late.")


class Hearing(SettingsGroup):
    """How it is heard"""

    channel: int | None = Field(
        default=None, ge=1, description="The channel that has the singer, counted from 1, if more than one has singing."
    )
    any_sound: bool = Field(
        default=False, description="Keep every pitched sound, and not only singing: for a recall that is played."
    )
    tracker: str = Field(default="sungrecall", description="The pitch tracker: sungrecall, swiftf0, crepe or pyin.")
    crepe_size: str = Field(default="tiny", description="tiny, small, medium, large or full.")


class TrackOfAFile(SettingsGroup):
    """How it is heard"""

    audio_track: int | None = Field(
        default=None, ge=1, description="A video's audio track that has the singer, counted from 1."
    )


class Playing(SettingsGroup):
    """What is played"""

    timbre: Timbre = Field(default="piano", description="The sound of the target.")
    hearings: int = Field(default=1, ge=0, le=20, description="Times that it is played. With 0 it is sung from memory.")
    gap: float = Field(default=1.0, ge=0, le=30, description="Seconds between hearings.")
    delay: float = Field(default=0.0, ge=0, le=300, description="Seconds from the last hearing to the signal to sing.")
    distractor: str = Field(default=NO_DISTRACTOR, description="What fills the delay: tones, noise or a recording.")
    start_note: bool = Field(default=False, description="Play the first note before they sing.")
    metronome: Annotated[float, AfterValidator(_beats_a_minute)] = Field(
        default=0.0, description="Beats a minute, counted in and kept up under the singing."
    )


class Ending(SettingsGroup):
    """When a take ends"""

    silence: float = Field(default=2.5, gt=0, le=LONGEST_TAKE, description="Seconds without singing that end a take.")
    time_limit: float | None = Field(
        default=None, gt=0, le=LONGEST_TAKE, description="In seconds. By default it follows the target's length."
    )


class Reading(SettingsGroup):
    """How files are read

    These say nothing of the take, and so are never saved with it.
    """

    start: float | None = Field(default=None, description="Seconds into the recall from which it is scored.")
    end: float | None = Field(default=None, description="Seconds into the recall up to which it is scored.")
    columns: str | None = Field(
        default=None,
        description="The layout of note files with no known header: midi, hz, tony, sonic-annotator, midi-toolbox, "
        "or column names.",
    )
    target_track: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="The target's MIDI track, part, Praat tier or MATLAB variable, by number or name.",
    )
    crepe_weights: Path | None = Field(
        default=None, description="A folder with model-SIZE.h5. By default, that of SUNGRECALL_CREPE_WEIGHTS."
    )


GROUPS = (Kind, Accompaniment, Request, ProfileChoice, ProfileChanges, Playing, Ending, Hearing, TrackOfAFile, Reading)
SETTINGS = {name: field for group in GROUPS for name, field in group.model_fields.items()}
SHORT_NAMES = {"allow_partial": "partial", "target_track": "track"}
"""Which options have too."""
NEARLY_THE_SAME = 0.8
"""By difflib's ratio: about one slip in a short name, and two in a long one."""


def names_in(*groups: type[SettingsGroup]) -> frozenset[str]:
    return frozenset(name for group in groups for name in group.model_fields)


# What each route can honour.
Route = frozenset[str]
RECORDED: Route = names_in(*GROUPS) - names_in(Playing, Ending)
PLAYED: Route = names_in(*GROUPS) - {"start", "end", "audio_track"}
FED: Route = PLAYED - names_in(Playing)
REPLAYED: Route = FED | {"audio_track"}
TRANSCRIBED: Route = names_in(Accompaniment, Hearing, TrackOfAFile, Reading) - {"target_track"} | {"stimulus"}


def alternatives(annotation: Any) -> list[Any]:
    """What a setting may be: the types in a union, and the words of a literal."""
    parts = get_args(annotation)
    return [each for part in parts for each in alternatives(part)] if parts else [annotation]


def nearest_setting(name: str) -> str | None:
    """The setting that a column or key may have been meant for.

    >>> nearest_setting("Must-Mach"), nearest_setting("partial"), nearest_setting("age")
    ('must_match', 'allow_partial', None)
    """
    spellings = {each: each for each in SETTINGS} | {short: long for long, short in SHORT_NAMES.items()}
    close = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=NEARLY_THE_SAME)
    return spellings[close[0]] if close else None
