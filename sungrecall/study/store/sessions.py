"""Participants, their conditions and their sessions."""

import hashlib
import json
import secrets
import shutil
import unicodedata
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from realtime.audio.round_trip import RoundTrip
from sungrecall.study.file.definition import Study
from sungrecall.study.store.folder import Database, DataFolder, now
from sungrecall.study.store.screens import Screen, screen_of, set_screen
from sungrecall.study.texts import Refusal

LONGEST_ID = 64
ID_LETTERS = "ACDEFHJKMNPRTUVWXY"
"""Hard to mistake for each other or for digits, and never read as a number by a spreadsheet."""
FAULTS_PREFIX = "faults:"
SAME_SITTING = timedelta(hours=6)
ByBlock = dict[str, dict[str, Any]]
"""Values by their block's name, and then by their item."""

SESSIONS = """SELECT sessions.id, participant, label, condition, number, study, seed, started, finished
    FROM sessions JOIN participants ON participants.id = participant"""


@dataclass(frozen=True)
class Session:
    id: int
    participant: int
    label: str
    condition: str | None
    number: int
    study: int
    seed: int
    started: str
    finished: str | None


def tidy_id(typed: str) -> str:
    label = " ".join(unicodedata.normalize("NFKC", typed).split())
    if not label:
        raise Refusal("id_needed")
    if len(label) > LONGEST_ID or not label.isprintable():
        raise Refusal("id_invalid")
    return label


def issue_id(db: Database) -> str:
    while latest_session(db, label := "".join(secrets.choice(ID_LETTERS) for _ in range(6))):
        pass
    return label


def get_session(db: Database, session: int) -> Session:
    return Session(**db.execute(f"{SESSIONS} WHERE sessions.id = ?", [session]).fetchone())


def all_sessions(db: Database) -> list[Session]:
    return [Session(**row) for row in db.execute(f"{SESSIONS} ORDER BY participant, number")]


def latest_session(db: Database, label: str) -> Session | None:
    row = db.execute(f"{SESSIONS} WHERE folded = ? ORDER BY number DESC LIMIT 1", [label.casefold()]).fetchone()
    return row and Session(**row)


def open_session(db: Database, label: str, study: Study, study_id: int, present: Collection[int] = ()) -> Session:
    """This person's unfinished session, or else their next one. `present` are the sessions of others who are here."""
    last = latest_session(db, label)
    if last and (not last.finished or is_still_to_be_thanked(db, last, study)):
        return last
    if last:
        participant, number = last.participant, last.number + 1
    else:
        person = [label, label.casefold(), _emptiest_condition(db, study, present)]
        added = db.execute("INSERT INTO participants (label, folded, condition) VALUES (?, ?, ?) RETURNING id", person)
        participant, number = added.fetchone()[0], 1
    seed = secrets.randbelow(2**31)
    if study.seed is not None:
        seed = zlib.crc32(f"{study.seed}/{label.casefold()}/{number}".encode()) >> 1
    added = db.execute(
        "INSERT INTO sessions (participant, number, study, seed, started) VALUES (?, ?, ?, ?, ?) RETURNING id",
        [participant, number, study_id, seed, now()],
    )
    return get_session(db, added.fetchone()[0])


def participant_called(db: Database, label: str) -> int:
    """They are added if they are new."""
    if known := db.execute("SELECT id FROM participants WHERE folded = ?", [label.casefold()]).fetchone():
        return int(known["id"])
    added = db.execute("INSERT INTO participants (label, folded) VALUES (?, ?) RETURNING id", [label, label.casefold()])
    return int(added.fetchone()[0])


def add_session(db: Database, participant: int, study: int, number: int | None = None) -> Session:
    """Of a collection. It has no steps, and so is finished from the start. By default it is their next."""
    [last] = db.execute("SELECT ifnull(max(number), 0) FROM sessions WHERE participant = ?", [participant]).fetchone()
    added = db.execute(
        """INSERT INTO sessions (participant, number, study, seed, started, finished)
        VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
        [participant, number or last + 1, study, secrets.randbelow(2**31), now(), now()],
    )
    return get_session(db, added.fetchone()[0])


def _emptiest_condition(db: Database, study: Study, present: Collection[int]) -> str | None:
    """A plain rotation, except that only those who have finished a session or are here now hold a place.

    At a host, someone is here while their page is open. At a kiosk, they are for `SAME_SITTING` after they began.
    """
    counts = db.execute(
        """SELECT condition, sum(finished IS NOT NULL OR sessions.id IN (SELECT value FROM json_each(?))), count(*)
        FROM participants JOIN sessions ON participant = participants.id AND number = 1 GROUP BY condition""",
        [json.dumps(list(present))],
    )
    places = {condition: (held, assigned) for condition, held, assigned in counts}
    return min(study.conditions, key=lambda condition: places.get(condition, (0, 0)), default=None)


def finish_session(db: Database, session: Session) -> None:
    if db.execute("UPDATE sessions SET finished = ? WHERE id = ? AND finished IS NULL", [now(), session.id]).rowcount:
        set_screen(db, session.id, Screen("to_be_thanked"))


def is_still_to_be_thanked(db: Database, session: Session, study: Study) -> bool:
    """Whether they left before its last screen, and so can't know that they have finished.

    Someone who comes on another day for a session that is expected gets that one.
    """
    if not session.finished or screen_of(db, session.id).state != "to_be_thanked":
        return False
    is_another_day = datetime.now(UTC) - datetime.fromisoformat(session.finished) > SAME_SITTING
    return not (is_another_day and study.expects_session(session.condition, session.number + 1))


def begun_today(db: Database) -> list[int]:
    """Someone who has left a kiosk halfway may well be back after a break."""
    since = (datetime.now(UTC) - SAME_SITTING).isoformat()
    return [session for (session,) in db.execute("SELECT id FROM sessions WHERE started > ?", [since])]


def last_active(db: Database, session: Session) -> str:
    query = """SELECT max(at) FROM (SELECT :started AS at UNION SELECT at FROM responses WHERE session = :id
        UNION SELECT started FROM takes WHERE session = :id)"""
    return str(db.execute(query, vars(session)).fetchone()[0])


def save_response(db: Database, session: int, block: str, item: str, value: Any) -> None:
    row = [session, block, item, json.dumps(value), now()]
    db.execute("INSERT OR REPLACE INTO responses VALUES (?, ?, ?, ?, ?)", row)


def responses_and_faults(db: Database, session: Session) -> tuple[ByBlock, ByBlock]:
    """What was given at each step, and what went wrong each time that it was tried."""
    responses: ByBlock = {}
    faults: ByBlock = {}
    rows = db.execute("SELECT block, item, value FROM responses WHERE session = ? ORDER BY rowid", [session.id])
    for block, item, value in rows:
        found = faults if item.startswith(FAULTS_PREFIX) else responses
        found.setdefault(block, {})[item.removeprefix(FAULTS_PREFIX)] = json.loads(value)
    return responses, faults


def add_fault(db: Database, session: int, block: str, item: str, code: str) -> None:
    query = "SELECT value FROM responses WHERE session = ? AND block = ? AND item = ?"
    earlier = db.execute(query, [session, block, FAULTS_PREFIX + item]).fetchone()
    save_response(db, session, block, FAULTS_PREFIX + item, [*(json.loads(earlier["value"]) if earlier else []), code])


def latest_range(db: Database, session: Session) -> tuple[float, float] | None:
    """The singer's range as last measured, in this session or an earlier one."""
    row = db.execute(
        """SELECT value FROM responses JOIN sessions ON sessions.id = session
        WHERE participant = ? AND item = 'range' AND value != 'null' ORDER BY number DESC, responses.rowid DESC""",
        [session.participant],
    ).fetchone()
    found = row and json.loads(row["value"])
    return (found["low"], found["high"]) if found else None


def latest_round_trip(db: Database, session: Session) -> RoundTrip | None:
    query = (
        "SELECT value FROM responses WHERE session = ? AND item = 'round_trip' AND value != 'null' ORDER BY rowid DESC"
    )
    row = db.execute(query, [session.id]).fetchone()
    return row and RoundTrip(**json.loads(row["value"]))


def forget_round_trip(db: Database, session: Session) -> tuple[str, str]:
    """The latest, so that its step is to do again. Gives that step's block and item."""
    latest = "SELECT max(rowid) FROM responses WHERE session = ? AND item = 'round_trip' AND value != 'null'"
    block, item = db.execute(
        f"DELETE FROM responses WHERE rowid = ({latest}) RETURNING block, item", [session.id]
    ).fetchone()
    return block, item


def withdrawal_mark(label: str, seed: int | str) -> str:
    """From an ID and the seed of its first session, both of which an export has. Neither is kept in the clear."""
    return hashlib.sha256(f"{seed}/{label}".encode()).hexdigest()


def withdrawal_marks(db: Database) -> list[str]:
    return [mark for (mark,) in db.execute("SELECT sha256 FROM withdrawals")]


def delete_participant(folder: DataFolder, participant: int, *, may_be_exported: bool = True) -> None:
    """The audio goes first: if this is cut short, the person is still listed and can be deleted again.

    No export can see the moment between, and take their recordings for lost. A mark stays only if an earlier export
    may have their rows.
    """
    with folder.writing(unseen=True) as db:
        if folder.audio_folder(participant).exists():
            shutil.rmtree(folder.audio_folder(participant))
        first = db.execute(f"{SESSIONS} WHERE participant = ? ORDER BY number LIMIT 1", [participant]).fetchone()
        if first and may_be_exported:
            db.execute("INSERT INTO withdrawals VALUES (?)", [withdrawal_mark(first["label"], first["seed"])])
        db.execute("DELETE FROM participants WHERE id = ?", [participant])


def delete_session(folder: DataFolder, session: Session, *, may_be_exported: bool) -> None:
    """With its recordings."""
    if session.number == 1:
        return delete_participant(folder, session.participant, may_be_exported=may_be_exported)
    with folder.writing(unseen=True) as db:
        for (take,) in db.execute("SELECT id FROM takes WHERE session = ?", [session.id]).fetchall():
            folder.delete_audio(session.participant, take)
        erase_session(db, session)


def erase_session(db: Database, session: Session) -> None:
    """Its rows alone. Someone with no other session leaves no trace."""
    db.execute("DELETE FROM sessions WHERE id = ?", [session.id])
    if session.number == 1:
        db.execute("DELETE FROM participants WHERE id = ?", [session.participant])
