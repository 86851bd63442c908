"""Who is at the kiosk. There is one microphone, so the last person is signed out before the next is signed in.

The table and its routes are called `seat`, as they were released.
"""

import hashlib
import secrets
import time

from sungrecall.study.store.folder import Database
from sungrecall.study.store.screens import close_way_back
from sungrecall.study.store.sessions import Session, get_session

GRACE_SECONDS = 30
"""The page reports activity only now and then, so it must be the first to give up."""
PRESENT_SECONDS = 60
"""For which a host keeps the seat of a page that has gone quiet. One that is open reports three times as often."""


def sign_in(db: Database, session: Session) -> str:
    token = secrets.token_urlsafe()
    db.execute("INSERT INTO seat VALUES (1, ?, ?, ?)", [session.id, digest(token), time.time()])
    close_way_back(db, session.id)
    return token


def signed_in(db: Database, token: str, idle_seconds: float) -> Session | None:
    since = time.time() - idle_seconds - GRACE_SECONDS
    query = "SELECT session FROM seat WHERE token_sha256 = ? AND last_seen > ?"
    row = db.execute(query, [digest(token), since]).fetchone()
    return row and get_session(db, row["session"])


def stay_signed_in(db: Database, session: Session) -> None:
    """At a kiosk or at a host. It gives back no seat that has been lost."""
    db.execute("UPDATE seat SET last_seen = ? WHERE session = ?", [time.time(), session.id])
    db.execute(
        "UPDATE visits SET last_seen = iif(last_seen > ?, ?, last_seen), ticket_sha256 = NULL WHERE session = ?",
        [time.time() - PRESENT_SECONDS, time.time(), session.id],
    )


def seated(db: Database) -> set[int]:
    """The session at the kiosk, if there is one."""
    return {session for (session,) in db.execute("SELECT session FROM seat")}


def sign_out(db: Database, token: str) -> None:
    db.execute("DELETE FROM seat WHERE token_sha256 = ?", [digest(token)])


def sign_out_everyone(db: Database) -> None:
    db.execute("DELETE FROM seat")


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
