"""The recordings that a study plays. The data folder keeps a copy of each, named after its content."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.digests import file_sha256
from sungrecall.study.file.definition import Study
from sungrecall.study.melodies.entries import from_home
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.trial.recorded import read_sound


@dataclass(frozen=True)
class StudyRecording:
    copy: str
    """Its name in the data folder: the file's SHA-256, and its suffix."""
    original: Path | None = None
    """Unknown for a version of the study that was stored."""


def find_recordings(study: Study, melodies: list[StudyMelody], home: Path) -> dict[str, StudyRecording]:
    """By the path that the study gives. Each is read, so that none can fail in a session."""
    found = {}
    for typed, role in dict(_paths(study, melodies)).items():
        path = from_home(home, typed)
        try:
            read_sound(path)
            found[typed] = StudyRecording(file_sha256(path) + path.suffix.lower(), path)
        except (InputError, OSError) as error:
            raise InputError(f"{role}: {error}") from None
    return found


def _paths(study: Study, melodies: list[StudyMelody]) -> Iterator[tuple[str, str]]:
    """Each with the setting that names it."""
    settings = [each for block in study.blocks for each in study.settings_in_each_condition(block)]
    settings += [
        melody.own(study.settings_for()) for melody in melodies if {"distractor", "backing"} & melody.settings.keys()
    ]
    yield from ((each.distractor_file, "distractor") for each in settings if each.distractor_file)
    yield from ((each.backing, "backing") for each in settings if each.backing)
    yield from ((path, "spoken") for path in study.spoken_paths())
    yield from ((version.path, "stimulus") for melody in melodies for version in melody.versions)
