"""An experimenter's corrections to what the engine heard."""

from dataclasses import replace

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.notes import Contour, Notes, hz_to_midi, midi_to_hz
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.takes import StoredTake
from sungrecall.trial.flags import withhold_scores
from sungrecall.trial.judge import judge
from sungrecall.trial.result import Result

OVERHANG = 0.5
"""Seconds by which a note may outlast the recording, as the engine's last one can."""


def correct_take(db: Database, take: StoredTake, plan: StudyPlan, change: str, notes: Notes) -> None:
    """Add a version and use it. Notes that were stored before get their scores back."""
    if withhold_scores(take.flags.split()):
        raise InputError("This take has no scores because of a technical fault, and a correction can't give it any.")
    for earlier in takes.changes(db, take.id):
        if earlier["notes"] == notes.tolist():
            version = takes.repeat_transcription(db, take.id, change, earlier["version"])
            takes.use_transcription(db, take.id, version if earlier["version"] else 0)
            return
    original = takes.stored_transcription(db, take.id, 0)
    if len(notes) and notes[0, 0] < 0:
        raise InputError("A note can't begin before the recording does.")
    if len(notes) and original.duration and notes[:, 1].max() > original.duration + OVERHANG:
        raise InputError(f"A note can't end after the recording, which lasts {original.duration:.2f} s.")
    if (notes[1:, 0] < notes[:-1, 1] - 1e-6).any():
        raise InputError("Two notes overlap, and a singer sings one at a time.")
    result = judge(take.declared(plan), with_notes(original, notes))
    takes.use_transcription(db, take.id, takes.add_transcription(db, take.id, change, result))


def current_result(db: Database, take: StoredTake, plan: StudyPlan) -> Result:
    """The notes in use under today's judging, which is what was stored unless the take is still to be rescored."""
    original = takes.stored_transcription(db, take.id, 0)
    notes = takes.stored_transcription(db, take.id, take.version or 0).notes
    return judge(take.declared(plan), with_notes(original, notes))


def with_notes(original: Transcription, notes: Notes) -> Transcription:
    """The stretches that were left out stay, even under added notes, as the record of what the engine did."""
    if np.array_equal(notes, original.notes):
        return original
    return replace(
        original,
        notes=notes,
        confidence=None,
        contour=original.contour and _agreeing(original.contour, original.notes, notes),
        provenance=original.provenance | {"corrected": True},
    )


def _agreeing(contour: Contour, before: Notes, after: Notes) -> Contour:
    """Some scores read the pitch contour, so it follows the notes that were changed, and keeps its shape."""

    def during(note: Notes) -> slice:
        return slice(*np.searchsorted(contour.time, note[:2]))

    old, new = set(map(tuple, before.tolist())), set(map(tuple, after.tolist()))
    hz = contour.hz.copy()
    for note in old - new:
        hz[during(np.array(note))] = 0
    for note in new - old:
        span, pitch = during(np.array(note)), note[2]
        voiced = contour.hz[span] > 0
        if voiced.any():
            sung = hz_to_midi(contour.hz[span][voiced])
            sung -= 12 * np.round((sung - pitch) / 12)
            hz[span][voiced] = midi_to_hz(sung - np.median(sung) + pitch)
        else:
            hz[span] = midi_to_hz(pitch)
    return Contour(contour.time, hz)
