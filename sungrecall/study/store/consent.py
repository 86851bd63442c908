"""Sessions that still wait for consent. They are neither counted nor exported, and keep no place once left."""

import json
from collections.abc import Collection, Iterator, Mapping

from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import FAULTS_PREFIX, SESSIONS, Session, all_sessions, erase_session

Plans = Mapping[int, StudyPlan]


def awaits_consent(db: Database, plans: Plans, session: Session) -> bool:
    """Whether the session has a consent block, and none has been agreed to yet."""
    if session.finished:
        return False
    blocks = plans[session.study].study.blocks_for(session.condition, session.number)
    asking = {name for name, block in blocks.items() if block.asks_consent}
    answered = {name for (name,) in db.execute("SELECT block FROM responses WHERE session = ?", [session.id])}
    return bool(asking) and not asking & answered


def admitted_sessions(db: Database, plans: Plans) -> list[Session]:
    """Those that are part of the study: agreed to, or with no consent to ask."""
    return [session for session in all_sessions(db) if not awaits_consent(db, plans, session)]


def is_empty_visit(db: Database, plans: Plans, session: Session) -> bool:
    """Whether it has neither consent nor any answer, measurement or take. A page that was read stores just `true`."""
    if not awaits_consent(db, plans, session):
        return False
    given = db.execute(
        """SELECT 1 FROM takes WHERE session = :session UNION
        SELECT 1 FROM responses WHERE session = :session AND value != 'true' AND instr(item, :faults) != 1""",
        {"session": session.id, "faults": FAULTS_PREFIX},
    )
    return not given.fetchall()


def forget_empty_visits(db: Database, plans: Plans, present: Collection[int]) -> None:
    """Erase each session that was only looking and has been left. What a study collects before its consent stays."""
    for session in _awaiting_consent(db, plans):
        if session.id not in present and is_empty_visit(db, plans, session):
            erase_session(db, session)


def _awaiting_consent(db: Database, plans: Plans) -> Iterator[Session]:
    """The database picks the few that may be, as a host has thousands."""
    for number, plan in list(plans.items()):
        asking = [
            name for name, block in zip(plan.study.block_names, plan.study.blocks, strict=True) if block.asks_consent
        ]
        rows = db.execute(
            f"""{SESSIONS} WHERE study = ? AND finished IS NULL AND NOT EXISTS
            (SELECT 1 FROM responses WHERE session = sessions.id AND block IN (SELECT value FROM json_each(?)))""",
            [number, json.dumps(asking)],
        )
        candidates = [Session(**row) for row in rows.fetchall()] if asking else []
        yield from (session for session in candidates if awaits_consent(db, plans, session))
