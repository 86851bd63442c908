"""The key in which a recording plays a melody, since that is what someone who imitates it has to match."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.notes import OFFSET, ONSET, PITCH, Notes
from sungrecall.trial.hear import hear
from sungrecall.trial.judge import judge
from sungrecall.trial.trial import Trial

RECOGNISED = 0.6
"""The correctness from which a recording is taken to be of its melody."""
MOSTLY_ONE_PITCH, ONE_PITCH = 0.6, 0.5
"""A recording is of one note if this share of its notes' time is within so many semitones. All are our own choices."""
DECIMALS = 2


@dataclass(frozen=True)
class ModelKey:
    semitones: float
    """From the melody as given, tuning included."""
    own_correctness: float
    """What an exact copy of the recording would score."""


def find_key(recording: Path, notes: Notes) -> ModelKey | None:
    """None if the melody is not recognised in it."""
    heard = hear(Trial(any_sound=True), recording)
    if not len(heard):
        return None
    if len(notes) == 1:  # a held note is often heard with a scoop before it, or in pieces
        pitches, seconds = heard.notes[:, PITCH], heard.notes[:, OFFSET] - heard.notes[:, ONSET]
        is_near = np.abs(pitches - pitches[seconds.argmax()]) < ONE_PITCH
        if seconds[is_near].sum() < MOSTLY_ONE_PITCH * seconds.sum():
            return None
        held = np.average(pitches[is_near], weights=seconds[is_near])
        return ModelKey(round(float(held - notes[0, PITCH]), DECIMALS), own_correctness=1)
    result = judge(Trial(target=notes), heard)
    if result.diagnosis.fit is None or (result.correctness or 0) < RECOGNISED:
        return None
    return ModelKey(round(result.diagnosis.fit.key, DECIMALS), result.correctness)
