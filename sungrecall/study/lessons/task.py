"""What a pupil is asked to sing, and the trial that it comes to."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from scoring.notes import Notes
from sungrecall.formats.notation.written import Notation
from sungrecall.live.vocal_range import VocalRange, transposition_into
from sungrecall.report.staves.score import complete_score
from sungrecall.study.lessons.repertoire import melody_called
from sungrecall.study.store.folder import Database
from sungrecall.trial.settings import FASTEST_BPM, SLOWEST_BPM
from sungrecall.trial.trial import Trial, checked_trial

FURTHEST = 36
"""Semitones by which a melody may be moved."""
SILENCE = 1.5
"""Seconds that end a take. A lesson has no time for a study's longer wait."""


class Task(BaseModel):
    melody: str
    way: Literal["back", "along", "sight"] = "back"
    first: int | None = Field(default=None, ge=1)
    last: int | None = Field(default=None, ge=1)
    """Notes, counted from 1."""
    transpose: int | None = Field(default=None, ge=-FURTHEST, le=FURTHEST)
    """With None, it is moved into the pupil's range."""
    tempo: int = Field(default=100, ge=25, le=200)
    """Percent of the melody's own."""


def trial_of(db: Database, task: Task, vocal_range: VocalRange | None) -> Trial:
    notes, notation = melody_called(db, task.melody)
    slower = 100 / task.tempo
    target = notes * np.array([slower, slower, 1])
    notation = notation and replace(
        notation, notes=[note._replace(quarter=note.quarter * slower) for note in notation.notes]
    )
    passage = {
        "from_note": None if task.first == 1 else task.first,
        "to_note": None if task.last == len(notes) else task.last,
    }
    values = {"target": target, "notation": notation, "melody": task.melody, "silence": SILENCE, **passage}
    asked = checked_trial(values)
    fitted = transposition_into(asked.notes_to_sing, vocal_range) if vocal_range else 0
    values["transpose"] = float(np.clip(fitted, -FURTHEST, FURTHEST)) if task.transpose is None else task.transpose
    if task.way == "along":
        values["mode"] = "along"
    if task.way == "sight":
        values |= {"hearings": 0, "start_note": True, "metronome": beats_a_minute(target, notation, asked.asked.start)}
    return checked_trial(values)


def beats_a_minute(target: Notes, notation: Notation | None, note: int) -> float:
    """Of quarter notes at that note, or of their halves or doubles where a metronome could not give those."""
    bpm = 60 / complete_score(target, notation).notes[note].quarter
    while not SLOWEST_BPM <= bpm <= FASTEST_BPM:
        bpm *= 2 if bpm < SLOWEST_BPM else 0.5
    return round(bpm, 2)
