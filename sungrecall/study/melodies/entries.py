"""One melody as a study gives it: its notes, or its recordings, and any settings of its own."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from scoring.errors import InputError
from sungrecall.formats.targets import names_file, read_melody
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.melodies.recordings import given_version, transcribed_version
from sungrecall.study.setting_types import ONE_OR_MORE, MelodySettings, Prose, RecordingName, is_recording_name

MOST_VERSIONS = 24


class Entry(MelodySettings):
    melody: str | None = None
    name: str = ""
    stimulus: Annotated[list[RecordingName], Field(max_length=MOST_VERSIONS), ONE_OR_MORE] = Field(default=[])
    title: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    lyrics: Prose | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_melody(cls, given: Any) -> Any:
        """Text alone is the melody. A recording in its place is the stimulus, to be transcribed."""
        given = {"melody": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            raise ValueError('give a melody in "quotes", or its settings between { and }')
        if isinstance(given.get("melody"), str) and is_recording_name(given["melody"]) and "stimulus" not in given:
            return given | {"melody": None, "stimulus": given["melody"]}
        return given

    @model_validator(mode="after")
    def _has_notes(self) -> Self:
        if self.melody is None and not self.stimulus:
            raise ValueError("give a `melody`, a `stimulus` to transcribe, or both")
        return self


def from_home(home: Path, typed: str) -> Path:
    """A study that was written on Windows runs anywhere."""
    if re.search(r"[\t\n\r\b\f]", typed):  # as TOML reads "tunes\new"
        raise InputError(f"write the path {json.dumps(typed, ensure_ascii=False)} with / in place of \\")
    return home / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 (Path's raises for an unknown user)


def read_one(spec: str, home: Path, name: str = "") -> StudyMelody:
    """Its first note is moved to time 0, as a file may begin with silence."""
    is_file = names_file(spec, home)
    notes, notation = read_melody(from_home(home, spec) if is_file else spec)
    name = name or (from_home(home, spec).stem if is_file else spec)
    return StudyMelody(name, notes - [notes[0, 0], notes[0, 0], 0], notation=notation)


def read_entry(entry: Entry, home: Path, within: Path = Path()) -> StudyMelody:
    """Its paths start from the folder `within`, which itself starts from `home`."""

    def from_study(typed: str) -> str:
        return from_home(within, typed).as_posix()

    settings = entry.model_dump(include=entry.model_fields_set & set(MelodySettings.model_fields))
    if entry.distractor_file:
        settings["distractor"] = from_study(entry.distractor_file)
    if entry.backing:
        settings["backing"] = from_study(entry.backing)
    paths = [from_study(typed) for typed in entry.stimulus]
    if entry.melody is None:
        heard = [transcribed_version(home, path) for path in paths]
        melody = StudyMelody(entry.name or PurePosixPath(paths[0]).stem, heard[0][0].notes)
    else:
        melody = read_one(entry.melody, home / within, entry.name)
        heard = [given_version(home, path, melody.notes) for path in paths]
    melody = replace(melody, settings=settings, words=entry.model_dump(include={"title", "lyrics"}, exclude_none=True))
    if not heard:
        return melody
    versions, warnings = tuple(version for version, _ in heard), [warning for _, warning in heard if warning]
    if len(counts := {len(version.notes) for version in versions}) > 1:
        warnings.append(
            f"the recordings of {melody.name} were heard as {' and '.join(map(str, sorted(counts)))} notes. "
            "Give its `melody`, so that everyone is scored on the same notes."
        )
    return replace(melody, versions=versions, notation=None, warnings=tuple(f"stimulus: {each}" for each in warnings))
