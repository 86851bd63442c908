"""What the experimenter's lists show."""

import shutil
from collections import Counter, defaultdict
from typing import Any

from scoring.errors import InputError
from sungrecall.report.summary import shown_headlines
from sungrecall.study.running import RunningStudy
from sungrecall.study.steps import session_blocks
from sungrecall.study.store.consent import awaits_consent, is_empty_visit
from sungrecall.study.store.folder import Database
from sungrecall.study.store.imports import origin_of
from sungrecall.study.store.rescoring import outdated_takes
from sungrecall.study.store.review import NEEDS_A_LOOK, ON_WORK_LIST, is_checked, remarks_on
from sungrecall.study.store.sessions import SESSIONS, Session, all_sessions
from sungrecall.study.store.takes import headline, stored_result
from sungrecall.trial.flags import FLAGS, explain

PAGE = 50
LESSER_SCORES = ("accuracy", "opti3", "fitted_onset_f")
"""Shown beside `correctness` and `overall` on a take's page."""


def participant_list(running: RunningStudy, db: Database) -> dict[str, Any]:
    """Someone who gave answers or takes but no consent yet is listed apart, so that they can still be deleted."""
    query = f"SELECT session, count(*) AS takes, sum({NEEDS_A_LOOK}) AS flagged FROM takes GROUP BY session"
    counts = {row["session"]: row for row in db.execute(query)}
    visits: dict[int, list[Session]] = defaultdict(list)
    for session in all_sessions(db):
        if not is_empty_visit(db, running.plans, session):
            visits[session.participant].append(session)

    admitted: list[dict[str, Any]] = []
    waiting: list[dict[str, Any]] = []
    for own in sorted(visits.values(), key=lambda own: (own[-1].started, own[-1].participant), reverse=True):
        rows = [counts[session.id] for session in own if session.id in counts]
        person = _person(running, db, own[-1]) | {name: sum(row[name] for row in rows) for name in ("takes", "flagged")}
        (waiting if awaits_consent(db, running.plans, own[0]) else admitted).append(person)
    conditions = Counter(person["condition"] for person in admitted)
    return {
        "title": running.study.title,
        "hosted": running.face == "host",
        "folder": str(running.folder.path.resolve()),
        "free_bytes": shutil.disk_usage(running.folder.path).free,
        "warning": running.folder.room_problem(),
        "outdated": len(outdated_takes(db)),
        "conditions": {name: conditions[name] for name in [*running.study.conditions, *conditions] if name},
        "participants": admitted,
        "without_consent": waiting,
    }


def _person(running: RunningStudy, db: Database, latest: Session) -> dict[str, Any]:
    steps = [] if latest.finished else running.steps(db, latest)
    return {
        "id": latest.participant,
        "label": latest.label,
        "condition": latest.condition,
        "session": latest.number,
        "started": latest.started,
        "progress": None if latest.finished else [sum(step.done for step in steps), len(steps)],
        "finished": bool(latest.finished) and not running.study.expects_session(latest.condition, latest.number + 1),
    }


def answer_list(running: RunningStudy, db: Database, participant: int) -> dict[str, Any]:
    own = [Session(**row) for row in db.execute(f"{SESSIONS} WHERE participant = ? ORDER BY number", [participant])]
    if not own:
        raise InputError("There is no such participant.")
    answers = [
        {"session": session.number, "question": question, "answer": answer}
        for session in own
        for block, state in session_blocks(db, running.plans[session.study], session)
        for question, answer in block.answers(state)
    ]
    return {"label": own[0].label, "answers": answers}


def take_rows(db: Database, numbers: list[int]) -> list[dict[str, Any]]:
    """Those that are still there."""
    query = """SELECT takes.id, label, condition, number AS session, block, trial, attempt, melody, takes.started,
        status, version, overall, flags FROM takes JOIN sessions ON sessions.id = session
        JOIN participants ON participants.id = participant WHERE takes.id = ?"""
    return [_listed_take(db, dict(row)) for number in numbers for row in db.execute(query, [number]).fetchall()]


def _listed_take(db: Database, take: dict[str, Any]) -> dict[str, Any]:
    stored = take if take["version"] is None else stored_result(db, take["id"], take["version"])
    scores = headline(stored) | {"shown": shown_headlines(stored), "flags": described(take["flags"].split())}
    review = review_state(db, take["id"])
    return (
        take | scores | review | {name: review["own"][name] for name in review["own"].keys() & {"condition", "session"}}
    )


def review_state(db: Database, take: int) -> dict[str, Any]:
    """What was said of it, and the flags that put it on the work list but that a correction took away."""
    version, flags = db.execute("SELECT version, flags FROM takes WHERE id = ?", [take]).fetchone()
    as_heard = stored_result(db, take, 0)["flags"] if version else []
    lost = [flag for flag in as_heard if flag in ON_WORK_LIST and flag not in flags.split()]
    origin = origin_of(db, take)
    said = {"checked": is_checked(db, take), **remarks_on(db, take)._asdict(), "own": origin.columns if origin else {}}
    return said | {"former_flags": described(lost)}


def shown(scores: dict[str, Any]) -> dict[str, float | None]:
    """Rounded as in the summary and the report. The page never rounds a score, as JavaScript breaks ties otherwise."""
    lesser = {name: round(scores[name], 2) for name in LESSER_SCORES if scores.get(name) is not None}
    return shown_headlines(scores) | lesser


def shown_verdicts(scores: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """On the sung notes and the target's, with certainties rounded likewise. Schema 1 stored less."""

    def rounded(verdict: dict[str, Any]) -> dict[str, Any]:
        certainty = verdict.get("certainty")
        kept = {name: verdict[name] for name in ("verdict", "target_index", "scored") if name in verdict}
        return kept | {"certainty": None if certainty is None else round(certainty, 2)}

    return {name: list(map(rounded, scores.get(name, []))) for name in ("notes", "target_verdicts")}


def described(flags: list[str]) -> list[dict[str, Any]]:
    return [{"name": flag, "meaning": explain(flag), "fault": flag in FLAGS and FLAGS[flag].fault} for flag in flags]
