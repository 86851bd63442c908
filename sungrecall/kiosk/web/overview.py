"""What the experimenter's lists show."""

import shutil
from collections import Counter
from typing import Any

from sungrecall.flags import FLAGS, explain
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import all_sessions
from sungrecall.kiosk.store.takes import headline, stored_result
from sungrecall.report.summary import shown_correctness, shown_overall

PAGE = 50
WORTH_HEARING = ("doubtful_notes", "unsure_of_singing", "second_voice", "no_singing", "time_limit")
"""Other flags, such as an uncalibrated delay or a word that was left out, are so common that they would bury these."""
NEEDS_A_LOOK = "(status = 'spoiled'" + "".join(f" OR instr(flags, '{flag}')" for flag in WORTH_HEARING) + ")"


def participant_list(kiosk: Kiosk, db: Database) -> dict[str, Any]:
    query = f"SELECT session, count(*) AS takes, sum({NEEDS_A_LOOK}) AS flagged FROM takes GROUP BY session"
    counts = {row["session"]: row for row in db.execute(query)}
    people: dict[int, dict[str, Any]] = {}
    for session in all_sessions(db):
        person = people.setdefault(session.participant, {"takes": 0, "flagged": 0})
        person |= {"id": session.participant, "label": session.label, "condition": session.condition}
        person |= {"session": session.number, "started": session.started, "progress": None}
        for name in ("takes", "flagged") if session.id in counts else ():
            person[name] += counts[session.id][name]
        if not session.finished:
            steps = kiosk.steps(db, session)
            person["progress"] = [sum(step.done for step in steps), len(steps)]
    conditions = Counter(person["condition"] for person in people.values())
    return {
        "title": kiosk.study.title,
        "folder": str(kiosk.folder.path.resolve()),
        "free_bytes": shutil.disk_usage(kiosk.folder.path).free,
        "warning": kiosk.folder.room_problem(),
        "conditions": {name: conditions[name] for name in kiosk.study.conditions},
        "participants": sorted(people.values(), key=lambda person: (person["started"], person["id"]), reverse=True),
    }


def take_list(db: Database, participant: int | None, flagged: bool, page: int) -> dict[str, Any]:
    """The newest first."""
    chosen = f"""FROM takes JOIN sessions ON sessions.id = session JOIN participants ON participants.id = participant
        WHERE (:participant IS NULL OR participant = :participant) AND (NOT :flagged OR {NEEDS_A_LOOK})"""
    columns = """takes.id, label, number AS session, block, trial, attempt, melody, takes.started, status, version,
        overall, flags"""
    values = {"participant": participant, "flagged": flagged, "skip": page * PAGE}
    rows = db.execute(f"SELECT {columns} {chosen} ORDER BY takes.id DESC LIMIT {PAGE} OFFSET :skip", values)
    return {
        "takes": [_listed_take(db, dict(row)) for row in rows.fetchall()],
        "total": db.execute(f"SELECT count(*) {chosen}", values).fetchone()[0],
        "page_size": PAGE,
    }


def _listed_take(db: Database, take: dict[str, Any]) -> dict[str, Any]:
    stored = take if take["version"] is None else stored_result(db, take["id"], take["version"])
    return take | headline(stored) | {"shown": shown(stored), "flags": described(take["flags"].split())}


def shown(scores: dict[str, Any]) -> dict[str, float | None]:
    """The two headline scores, rounded as the words beside them are."""
    correctness, overall = scores.get("correctness"), scores["overall"]
    return {
        "correctness": None if correctness is None else shown_correctness(correctness),
        "overall": None if overall is None else shown_overall(overall),
    }


def described(flags: list[str]) -> list[dict[str, Any]]:
    return [{"name": flag, "meaning": explain(flag), "fault": flag in FLAGS and FLAGS[flag].fault} for flag in flags]
