"""A melody's recordings: which notes each one plays, and in which key. Each function also gives any warning."""

from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH, Notes
from sungrecall.live.recorded import read_sound
from sungrecall.study.melodies.melody import Version
from sungrecall.trial.flags import explain
from sungrecall.trial.hear import hear
from sungrecall.trial.stimulus import find_key
from sungrecall.trial.trial import Trial

# A scoop, or a piece of a held note, would be one more note for everyone to miss. These are our own choices.
SCRAP_SECONDS = 0.15
PIECES_GAP, PIECES_SEMITONES = 0.05, 0.75


def transcribed_version(home: Path, path: str) -> tuple[Version, str | None]:
    read_sound(home / path)  # it refuses one that is too long or silent, before the slower work
    heard = hear(Trial(), home / path)
    if not len(heard):  # a model may be played on an instrument
        heard = hear(Trial(any_sound=True), home / path)
    if not len(heard):
        raise InputError(f"no notes were heard in {path}. Give its `melody` too")
    doubts = [explain(flag) for flag in heard.flags if flag != "encoder_delay_unknown"]
    if doubtful := _may_be_no_notes(heard.notes):
        doubts.insert(0, f"Note {' or '.join(map(str, doubtful[:3]))} may be a scoop, or a piece of another.")
    warning = f"check the notes that were heard in {path}, or give its `melody`. {doubts[0]}" if doubts else None
    return Version(path, heard.notes, is_transcribed=True), warning


def given_version(home: Path, path: str, notes: Notes) -> tuple[Version, str | None]:
    """The notes are moved to the recording's own key and tuning."""
    read_sound(home / path)
    key = find_key(home / path, notes)
    if key is None:
        warning = f"its melody was not recognised in {path}, so that is taken to be in the key of the notes as given."
        return Version(path, notes), warning
    version = Version(path, notes + np.array([0, 0, key.semitones]))
    if key.own_correctness < 1:
        return version, (
            f"{path} differs from its melody, so an exact copy of it would score {key.own_correctness:.2f}. "
            "`sungrecall score` shows where."
        )
    return version, None


def _may_be_no_notes(notes: Notes) -> list[int]:
    """Counted from 1."""
    is_scrap = notes[:, OFFSET] - notes[:, ONSET] < SCRAP_SECONDS
    abuts = notes[1:, ONSET] - notes[:-1, OFFSET] < PIECES_GAP
    is_piece = np.append(False, abuts & (np.abs(np.diff(notes[:, PITCH])) < PIECES_SEMITONES))
    return list((np.flatnonzero(is_scrap | is_piece) + 1).tolist())
