"""A trial as the JSON file beside its recording, or beside the notes that `transcribe` wrote, keeps it."""

import json
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.formats.recalls import AUDIO_SUFFIXES
from sungrecall.formats.recordings.audio import can_decode
from sungrecall.trial.settings import Ending, Reading, names_in, nearest_setting
from sungrecall.trial.trial import Trial, checked_trial

FORMAT_VERSION = 2
NOTES_SUFFIX = ".notes.json"
SECOND_SUFFIXES = (".f0", ".tony", ".tony-track")
"""As in take.f0.csv."""
OUR_KEYS = {"format_version", "mode", "transpose", "latency", "lead_in", "any_sound", "from_note", "to_note"}
OUR_KEYS |= {"must_match", "allow_partial"}
"""One of these shows that a file is ours."""
ANYONES_KEYS = {"start", "end", "columns", "channels", "stimulus", "backing"}
"""These don't, though they look like settings."""

Saved = dict[str, Any]
"""Values for a `Trial`, of which only the profile is still to be read."""


def as_saved(trial: Trial) -> Saved:
    return {"format_version": FORMAT_VERSION} | trial.model_dump(mode="json", exclude=set(names_in(Reading)))


def as_json(trial: Trial) -> str:
    """A line for each key, so that a long target does not bury the settings."""
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in as_saved(trial).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def upgraded(saved: Saved) -> Saved:
    """From any version of the format. In the first, `stimulus` was a table of all that was played."""
    values = {name: value for name, value in saved.items() if value is not None}
    if (version := values.pop("format_version", FORMAT_VERSION)) not in (1, FORMAT_VERSION):
        raise InputError(f"format_version: it is {version}, so upgrade sungrecall to read it.")
    if isinstance(values.get("stimulus"), dict):
        values |= {name.replace("recording", "stimulus"): value for name, value in values.pop("stimulus").items()}
    if values.get("allow_partial") is False and version == 1:  # it stood for "as the profile says"
        del values["allow_partial"]
    return values


def json_beside(recording: Path) -> Path:
    return recording.with_suffix(".json")


def json_beside_notes(notes: Path) -> Path:
    stem = Path(notes.stem).stem if Path(notes.stem).suffix in SECOND_SUFFIXES else notes.stem
    return notes.parent / f"{stem}{NOTES_SUFFIX}"


def saved_beside(recall: Path) -> Saved:
    """What a recording or a file of notes was saved with, if anything. When its take ended is over and done with."""
    if not recall.name or not recall.is_file():
        return {}
    has_own = recall.suffix.lower() in AUDIO_SUFFIXES or (json_beside(recall).is_file() and can_decode(recall))
    saved = read_saved(json_beside(recall) if has_own else json_beside_notes(recall))
    return {name: value for name, value in saved.items() if name not in Ending.model_fields}


def read_saved(path: Path) -> Saved:
    """Nothing if there is no such file, or if it is another program's."""
    if not path.is_file():
        return {}
    try:
        found = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} does not describe a take: it is not valid JSON ({error}).") from None
    if not isinstance(found, dict) or not _is_ours(set(found)):
        return {}
    try:
        saved = upgraded(found)
        if for_reading := sorted(names_in(Reading).intersection(saved)):
            raise InputError(f"`{for_reading[0]}` is not saved with a take. Give it as an option or a column.")
        checked_trial({name: value for name, value in saved.items() if name != "profile"})
        if not isinstance(profile := saved.get("profile", ""), str | dict):
            raise InputError("profile: give its name, its file or its settings.")
    except InputError as error:
        raise InputError(f"{path} does not describe a take. {error}") from None
    for role in ("stimulus", "backing"):
        if role in saved and f"{role}_sha256" not in saved:  # someone typed it, so it names a file
            saved[role] = str(path.parent.absolute() / saved[role])
    if isinstance(profile, str) and profile.endswith(".toml"):
        saved["profile"] = str(path.parent / profile)
    return saved


def _is_ours(keys: set[str]) -> bool:
    """Someone may type a few settings, with a slip in their names."""
    settings = set(filter(nearest_setting, keys))
    return bool(keys & OUR_KEYS or (settings - ANYONES_KEYS and keys - settings <= set(Trial.model_fields)))
