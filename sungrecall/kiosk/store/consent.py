"""Sessions that still wait for consent. They hold no place in a condition, and are neither counted nor exported."""

from collections.abc import Mapping

from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import FAULTS_PREFIX, Session, all_sessions, erase_session
from sungrecall.kiosk.study.plan import StudyPlan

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


def is_only_looking(db: Database, plans: Plans, session: Session) -> bool:
    """Whether it has neither consent nor any answer, measurement or take. A page that was read stores just `true`."""
    if not awaits_consent(db, plans, session):
        return False
    given = db.execute(
        """SELECT 1 FROM takes WHERE session = :session UNION
        SELECT 1 FROM responses WHERE session = :session AND value != 'true' AND instr(item, :faults) != 1""",
        {"session": session.id, "faults": FAULTS_PREFIX},
    )
    return not given.fetchall()


def forget_onlookers(db: Database, plans: Plans) -> None:
    """Erase each session that was only looking and has been left. What a study collects before its consent stays."""
    present = {session for (session,) in db.execute("SELECT session FROM seat")}
    for session in all_sessions(db):
        if session.id not in present and is_only_looking(db, plans, session):
            erase_session(db, session)
