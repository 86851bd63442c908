"""A melody's recordings: which notes each one plays, and in which key. Each function also gives any warning."""

from pathlib import Path

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.flags import explain
from sungrecall.hear import hear
from sungrecall.judge import judge
from sungrecall.kiosk.melodies.melody import Version
from sungrecall.live.recorded import read_sound
from sungrecall.profiles import load_profile

RECOGNISED = 0.6
"""The correctness from which a recording is taken to be of its melody. Our own choice."""
PITCH_DECIMALS = 2


def transcribed_version(home: Path, path: str) -> tuple[Version, str | None]:
    heard = _heard(home / path, any_sound=False)
    if not len(heard):  # a model may be played on an instrument
        heard = _heard(home / path, any_sound=True)
    if not len(heard):
        raise InputError(f"no notes were heard in {path}. Give its `melody` too")
    doubts = [flag for flag in heard.flags if flag != "encoder_delay_unknown"]
    warning = (
        f"check the notes that were heard in {path}, or give its `melody`. {explain(doubts[0])}" if doubts else None
    )
    return Version(path, heard.notes, is_transcribed=True), warning


def given_version(home: Path, path: str, notes: Notes) -> tuple[Version, str | None]:
    """The notes are moved to the recording's own key and tuning, since that is what the singer has to match."""
    result = judge(notes, _heard(home / path, any_sound=True), load_profile("standard"))
    if len(notes) == 1 and result.diagnosis.fit:  # one note is never right in another key, but it shows the key
        is_recognised = len(result.diagnosis.tones) == 1
    else:
        is_recognised = (result.correctness or 0) >= RECOGNISED
    if not is_recognised or result.diagnosis.fit is None:
        warning = f"its melody was not recognised in {path}, so that is taken to be in the key of the notes as given."
        return Version(path, notes), warning
    return Version(path, notes + np.array([0, 0, round(result.diagnosis.fit.key, PITCH_DECIMALS)])), None


def _heard(file: Path, *, any_sound: bool) -> Transcription:
    read_sound(file)  # it refuses one that is too long or silent, before the slower work
    return hear(file, any_sound=any_sound)
