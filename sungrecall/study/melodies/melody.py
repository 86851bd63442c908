"""A melody as a block holds it."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from scoring.notes import Notes
from sungrecall.analysis.model.adaptive import ItemParameters
from sungrecall.formats.notation.written import Notation
from sungrecall.study.setting_types import MelodySettings

Settings = TypeVar("Settings", bound=MelodySettings)


@dataclass(frozen=True, eq=False)
class Version:
    """A recording of a melody, with the notes as they sound in it."""

    path: str
    """From the study's folder."""
    notes: Notes
    is_transcribed: bool = False
    """If so, the notes are on the recording's own clock."""


@dataclass(frozen=True, eq=False)
class StudyMelody:
    name: str
    notes: Notes
    calibration: ItemParameters | None = None
    """In the bank of an adaptive test."""
    notation: Notation | None = None
    """How it was written, for its reports."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of `MelodySettings` that it has for itself."""
    words: dict[str, str] = field(default_factory=dict)
    """Any `title` and `lyrics`."""
    versions: tuple[Version, ...] = ()
    """With any, one of them is played in the place of the synthesiser."""
    warnings: tuple[str, ...] = ()
    """For the experimenter, when the study is read. They are not stored."""

    def own(self, settings: Settings) -> Settings:
        """Its block's settings, with its own in their place."""
        return settings.model_copy(update=self.settings) if self.settings else settings
