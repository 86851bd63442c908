"""Gives stored takes today's hearing and judging. What they had moves to `earlier_results`, and corrections stay.

A take's `success` and `status`, and so spans and what a chain passed on, stay too, since they are what happened.
`overall` gets today's calibration, unless the study's profile has its own. A take of schema 1 has no `correctness` or
`certainty` until it is rescored.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from sungrecall.formats import transcriptions
from sungrecall.messages import Progress
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.corrections import with_notes
from sungrecall.study.store.folder import Database, DataFolder, now
from sungrecall.study.store.sessions import get_session
from sungrecall.trial.hear import hear
from sungrecall.trial.judge import judge
from sungrecall.trial.trial import Trial
from sungrecall.trial.versions import Scorer

OUTDATED = """SELECT takes.id FROM takes JOIN sessions ON sessions.id = session
    JOIN transcriptions ON take = takes.id AND transcriptions.version = 0
    WHERE participant = ifnull(:participant, participant) AND takes.id = ifnull(:take, takes.id)
    AND (json_extract(result, '$.provenance.judging') IS NOT :judging
        OR json_extract(result, '$.provenance.hearing') != :hearing)
    ORDER BY takes.id"""


def outdated_takes(db: Database, participant: int | None = None, take: int | None = None) -> list[int]:
    """Those that rescoring would change."""
    rows = db.execute(OUTDATED, Scorer.today()._asdict() | {"participant": participant, "take": take})
    return [number for (number,) in rows]


def scorers_in_use(db: Database, participant: int | None) -> set[Scorer]:
    query = """SELECT json_extract(result, '$.provenance') FROM takes JOIN sessions ON sessions.id = session
        JOIN transcriptions ON take = takes.id AND transcriptions.version = takes.version
        WHERE participant = ifnull(?, participant)"""
    return {Scorer.of(json.loads(provenance)) for (provenance,) in db.execute(query, [participant])}


@dataclass(frozen=True)
class Rescorer:
    folder: DataFolder
    plans: Mapping[int, StudyPlan]
    transaction: Callable[[], AbstractContextManager[Database]]
    """Each take is changed in one, so the work can be stopped at any moment. None is open while a take is heard."""

    def rescore_all(self, numbers: list[int], progress: Progress) -> Iterator[str]:
        """It yields what `rescore` has to say."""
        for done, number in enumerate(numbers, 1):
            if problem := self.rescore(number):
                yield problem
            progress("Rescoring", done, len(numbers))

    def rescore(self, number: int) -> str | None:
        """If its recording can't be heard, its stored notes are judged again, and this says why."""
        with self.transaction() as db:
            if (take := takes.get_take(db, number)) is None or not outdated_takes(db, take=number):
                return None
            session, stored = get_session(db, take.session), takes.stored_transcription(db, number, 0)
            before = Scorer.of(takes.stored_result(db, number, 0)["provenance"])
        trial, heard, problem = take.declared(self.plans[session.study]), stored, None
        if before.hearing not in (None, Scorer.today().hearing):
            try:
                heard = _heard_again(trial, self.folder.audio(session.participant, number), stored)
            except (InputError, OSError) as error:
                problem = f"Take {number} keeps the notes that were heard then. {error}"
                heard = _as_given(stored)
        with self.transaction() as db:
            if (take := takes.get_take(db, number)) and outdated_takes(db, take=number):  # it may have gone since
                _replace_results(db, take, trial, heard)
        return problem


def _heard_again(trial: Trial, audio: Path, stored: Transcription) -> Transcription:
    heard = hear(trial, audio)
    if stored.provenance.get("audio_sha256") not in (None, heard.provenance["audio_sha256"]):
        raise InputError(f"{audio} is not the recording that was made.")
    return heard


def _as_given(stored: Transcription) -> Transcription:
    """Notes that can't be heard again are flagged, and are then pooled as any that we did not hear."""
    provenance = {
        "earlier_hearing" if name == "segmenter" else name: value for name, value in stored.provenance.items()
    }
    return replace(stored, provenance=provenance, flags=(*stored.flags, "earlier_hearing"))


def _replace_results(db: Database, take: takes.StoredTake, trial: Trial, heard: Transcription) -> None:
    """A version that went back to the engine's notes follows the engine."""
    columns = "take, version, ?, heard, result, contour"
    db.execute(f"INSERT INTO earlier_results SELECT {columns} FROM transcriptions WHERE take = ?", [now(), take.id])
    versions = takes.changes(db, take.id)
    for each in versions:
        is_corrected = each["notes"] != versions[0]["notes"]
        notes = takes.stored_transcription(db, take.id, each["version"]).notes if is_corrected else heard.notes
        result = judge(trial, with_notes(heard, notes))
        described, contour = transcriptions.encode(result.heard)
        db.execute(
            "UPDATE transcriptions SET heard = ?, result = ?, contour = ? WHERE take = ? AND version = ?",
            [described, json.dumps(result.to_dict()), None if each["version"] else contour, take.id, each["version"]],
        )
    takes.use_transcription(db, take.id, take.version or 0)
