"""Gives incoming takes their sessions and their places in them, beside whatever an earlier import left."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scoring.errors import InputError
from sungrecall.study.importing.rows import Incoming
from sungrecall.study.store.folder import Database, DataFolder
from sungrecall.study.store.imports import Origin, imported_takes, set_origin
from sungrecall.study.store.plans import store_collection
from sungrecall.study.store.review import remarks_on, set_remarks
from sungrecall.study.store.sessions import SESSIONS, Session, add_session, participant_called
from sungrecall.trial.flags import technical_faults

REPLACED = "replaced by a later import"
MOST_SESSIONS = 999
"""A session that is called by a greater number, such as a date, only has that for its name."""


@dataclass(frozen=True)
class Placed:
    session: Session
    new: dict[int, tuple[int, int]]
    """The trial and attempt of each row that is still to be added."""
    replaced: int


def earlier_session(db: Database, take: Incoming) -> Session | None:
    query = f"""{SESSIONS} WHERE folded = ? AND EXISTS (SELECT 1 FROM takes JOIN imports ON take = takes.id
        WHERE session = sessions.id AND ifnull(json_extract(columns, '$.session'), '') = ?)"""
    row = db.execute(query, [take.participant.casefold(), take.session]).fetchone()
    return row and Session(**row)


def place(db: Database, folder: DataFolder, takes: Sequence[Incoming], *, is_whole: bool) -> Placed:
    """The `takes` are one session's. If that `is_whole`, cuts that it no longer has are replaced."""
    session = _session(db, folder, takes)
    earlier = imported_takes(db, session.id)
    numbers = {origin.identity: number for number, origin in earlier.items()}
    again = {take.row: numbers[take.origin.identity] for take in takes if take.origin.identity in numbers}
    others = {number: origin for number, origin in earlier.items() if number not in again.values()}
    outdated = [number for number, origin in others.items() if _is_outdated(origin, takes, is_whole)]
    replaced = sum(_replace(db, number) for number in outdated)
    for number in again.values():  # so that none is in another's way while they are numbered anew
        db.execute("UPDATE takes SET status = 'spoiled' WHERE id = ?", [number])
    places = _places(db, session, takes, again)
    for take in takes:
        if take.row in again:
            _update(db, again[take.row], take, places.pop(take.row))
    return Placed(session, places, replaced)


def _session(db: Database, folder: DataFolder, takes: Sequence[Incoming]) -> Session:
    first, profile = takes[0], takes[0].job.trial.profile
    study = store_collection(db, folder, profile)
    session = earlier_session(db, first)
    if any(take.job.trial.profile != profile for take in takes) or (session and session.study != study):
        raise InputError(f"A session has one profile, and that of {first.participant} would have two.")
    if session:
        return session
    participant = participant_called(db, first.participant)
    number = int(first.session) if first.session.isdecimal() and int(first.session) <= MOST_SESSIONS else None
    if db.execute("SELECT 1 FROM sessions WHERE participant = ? AND number = ?", [participant, number]).fetchone():
        raise InputError(f"{first.participant} has a session {number} here already. Give these another `session`.")
    if len(conditions := {take.origin.columns.get("condition") for take in takes}) == 1:
        db.execute("UPDATE participants SET condition = ifnull(condition, ?) WHERE id = ?", [*conditions, participant])
    return add_session(db, participant, study, number)


def _is_outdated(old: Origin, takes: Sequence[Incoming], is_whole: bool) -> bool:
    """The same sound must never count twice, as it would once a cut was moved or its target put right."""
    new = [take.origin for take in takes]
    same_recording = [each for each in new if old.recording and each.recording == old.recording]
    if any(old.cut_start is None or each.cut_start is None or old.overlaps(each) for each in same_recording):
        return True
    cut_from = {each.recording for each in new if each.cut_start is not None}
    was_among_these_cuts = old.recording in cut_from or (bool(cut_from) and "input_recall_file" not in old.columns)
    return is_whole and old.manifest == new[0].manifest and was_among_these_cuts


def _replace(db: Database, number: int) -> bool:
    """Whether it counted until now. It stays, with its corrections."""
    is_news = remarks_on(db, number).exclusion != REPLACED
    db.execute("UPDATE takes SET status = 'spoiled' WHERE id = ?", [number])
    set_remarks(db, number, exclusion=REPLACED)
    return is_news


def _places(
    db: Database, session: Session, takes: Sequence[Incoming], again: dict[int, int]
) -> dict[int, tuple[int, int]]:
    """A take with no trial keeps the one that it has, or gets the next. One whose attempt is taken gets the next."""
    rows = db.execute("SELECT id, block, trial, attempt, status FROM takes WHERE session = ?", [session.id]).fetchall()
    taken = {(row["block"], row["trial"], row["attempt"]) for row in rows if row["status"] == "done"}
    as_before, last = {row["id"]: row["trial"] for row in rows}, Counter[str]()
    for block, trial in [
        *((row["block"], row["trial"]) for row in rows),
        *((take.block, take.trial or 0) for take in takes),
    ]:
        last[block] = max(last[block], trial)
    places = {}
    for take in takes:
        trial = take.trial if take.trial is not None else as_before.get(again.get(take.row))
        if trial is None:
            trial = last[take.block] = last[take.block] + 1
        attempt = 1 if take.attempt is None else take.attempt
        while (take.block, trial, attempt) in taken:
            attempt += 1
        if not technical_faults(take.job.trial.flags):  # an export has a spoiled take and its retake under one attempt
            taken.add((take.block, trial, attempt))
        places[take.row] = trial, attempt
    return places


def _update(db: Database, number: int, take: Incoming, place: tuple[int, int]) -> None:
    [flags] = db.execute("SELECT flags FROM takes WHERE id = ?", [number]).fetchone()
    row = [take.block, *place, take.melody, "spoiled" if technical_faults(flags.split()) else "done", number]
    db.execute("UPDATE takes SET block = ?, trial = ?, attempt = ?, melody = ?, status = ? WHERE id = ?", row)
    set_origin(db, number, take.origin)
    if remarks_on(db, number).exclusion == REPLACED:
        set_remarks(db, number, exclusion="")
