"""Pupils, their ranges, and the takes that they sing."""

from realtime.audio.sources import Source
from scoring.errors import InputError
from sungrecall.live.vocal_range import VocalRange
from sungrecall.study.blocks.base.block import TrialPosition
from sungrecall.study.blocks.base.sung import is_usual_success
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.running import RunningStudy
from sungrecall.study.step_control import StepControl
from sungrecall.study.store import takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import SESSIONS, Session, add_session
from sungrecall.study.sung_steps import record_take, recover_takes
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial

BLOCK = "lesson"


def name_of(db: Database, pupil: int) -> str:
    if not (row := db.execute("SELECT label FROM participants WHERE id = ?", [pupil]).fetchone()):
        raise InputError("That pupil has been deleted.")
    return str(row["label"])


def range_of(db: Database, pupil: int | None) -> VocalRange | None:
    row = db.execute("SELECT low, high FROM ranges WHERE participant = ?", [pupil]).fetchone()
    return row and VocalRange(*row)


def set_range(db: Database, pupil: int, vocal_range: VocalRange | None) -> None:
    name_of(db, pupil)
    db.execute("DELETE FROM ranges WHERE participant = ?", [pupil])
    if vocal_range:
        db.execute("INSERT INTO ranges VALUES (?, ?, ?)", [pupil, *sorted([vocal_range.low, vocal_range.high])])


def sing(running: RunningStudy, pupil: int, trial: Trial, source: Source, control: StepControl) -> tuple[int, Result]:
    """The take's number and its result, once both are on the disk."""
    recover_takes(running)
    if problem := running.folder.room_problem():
        raise InputError(problem)
    with running.folder.writing() as db:
        trial = trial.changed(singer=name_of(db, pupil))
        session = _todays_lesson(db, pupil, running.current)
        number = takes.begin_take(db, session.id, BLOCK, _position(db, session, trial), trial)
        takes.keep_notation(db, number, trial.notation)
    control.live = True
    result = record_take(running, session, number, trial, source, control)
    with running.folder.writing() as db:
        takes.end_take(db, number, result, is_usual_success(result))
    return number, result


def _todays_lesson(db: Database, pupil: int, study: int) -> Session:
    query = f"{SESSIONS} WHERE participant = ? AND study = ? AND date(started, 'localtime') = date('now', 'localtime')"
    row = db.execute(
        f"{query} AND sessions.id NOT IN (SELECT session FROM takes JOIN imports ON take = id)", [pupil, study]
    ).fetchone()
    return Session(**row) if row else add_session(db, pupil, study)


def _position(db: Database, session: Session, trial: Trial) -> TrialPosition:
    """A lesson has a trial for each melody, and each take of that is an attempt."""
    melody = StudyMelody(trial.melody or "", trial.target)
    number, attempt = db.execute(
        """SELECT coalesce(max(trial) FILTER (WHERE melody = ?1), max(trial) + 1, 1),
        1 + count(*) FILTER (WHERE melody = ?1 AND status = 'done') FROM takes WHERE session = ?2""",
        [melody.name, session.id],
    ).fetchone()
    return TrialPosition(number, number, attempt, melody)
