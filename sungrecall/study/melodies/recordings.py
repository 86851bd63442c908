"""A melody's recordings: which notes each one plays, and in which key. Each function also gives any warning."""

from pathlib import Path

import numpy as np

from scoring.notes import Notes
from sungrecall.study.melodies.melody import Version
from sungrecall.trial.model import doubts, hear_model
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.stimulus import find_key

TRUE_TO_ITS_MELODY = 0.95
"""Of correctness. No singer gets quite 1."""


def transcribed_version(home: Path, path: str) -> tuple[Version, str | None]:
    read_sound(home / path)  # it refuses one that is too long or silent, before the slower work
    model = hear_model(home / path)
    warnings = (f"check the notes that were heard in {path}, or give its `melody`. {doubt}" for doubt in doubts(model))
    return Version(path, model.notes, is_transcribed=True), next(warnings, None)


def given_version(home: Path, path: str, notes: Notes) -> tuple[Version, str | None]:
    """The notes are moved to the recording's own key and tuning."""
    read_sound(home / path)
    key = find_key(home / path, notes)
    if key is None:
        warning = f"its melody was not recognised in {path}, so that is taken to be in the key of the notes as given."
        return Version(path, notes), warning
    version = Version(path, notes + np.array([0, 0, key.semitones]))
    if key.own_correctness < TRUE_TO_ITS_MELODY:
        return version, (
            f"{path} differs from its melody, so an exact copy of it would score {key.own_correctness:.2f}. "
            "`sungrecall score` shows where."
        )
    return version, None
