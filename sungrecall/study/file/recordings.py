"""The recordings that a study plays. The data folder keeps a copy of each, named after its content."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.digests import file_sha256
from sungrecall.live.recorded import read_sound
from sungrecall.study.file.definition import Study
from sungrecall.study.melodies.entries import from_home
from sungrecall.study.melodies.melody import StudyMelody


@dataclass(frozen=True)
class StudyRecording:
    copy: str
    """Its name in the data folder: the file's SHA-256, and its suffix."""
    original: Path | None = None
    """Unknown for a version of the study that was stored."""


def find_recordings(study: Study, melodies: list[StudyMelody], home: Path) -> dict[str, StudyRecording]:
    """By the path that the study gives. Each is read, so that none can fail in a session."""
    found = {}
    for typed in dict.fromkeys(_paths(study, melodies)):
        path = from_home(home, typed)
        try:
            read_sound(path)
            found[typed] = StudyRecording(file_sha256(path) + path.suffix.lower(), path)
        except (InputError, OSError) as error:
            raise InputError(f"distractor: {error}") from None  # a stimulus has been read already
    return found


def _paths(study: Study, melodies: list[StudyMelody]) -> Iterator[str]:
    settings = [each for block in study.blocks for each in study.settings_in_each_condition(block)]
    settings += [melody.own(study.settings_for()) for melody in melodies if "distractor" in melody.settings]
    yield from filter(None, (each.distractor_file for each in settings))
    yield from (version.path for melody in melodies for version in melody.versions)
