"""Who is signed in at a host. An ID is no secret, so coming back takes the token, or else the person's return code."""

import hmac
import secrets
import time
import unicodedata

from sungrecall.study.store.folder import Database
from sungrecall.study.store.screens import close_way_back
from sungrecall.study.store.sessions import ID_LETTERS, Session, get_session
from sungrecall.study.store.sign_ins import PRESENT_SECONDS, digest

TOKEN_SECONDS = 12 * 3600
"""For which an unused token lasts."""
LONGEST_RESTART = 3600
"""Seconds. After a longer stop, nobody is taken to be waiting for the server."""
CODE_GROUPS, CODE_LETTERS = 3, 4
"""That is 50 bits, which can't be guessed at the rate at which anyone may ask."""


def sign_in(db: Database, session: Session, ticket: str) -> str:
    """Any earlier token of this session stops working."""
    token = secrets.token_urlsafe()
    db.execute(
        "DELETE FROM visits WHERE session IN (SELECT id FROM sessions WHERE participant = ?)", [session.participant]
    )
    db.execute("INSERT INTO visits VALUES (?, ?, ?, ?)", [session.id, digest(token), digest(ticket), time.time()])
    give_return_code(db, session.participant)
    close_way_back(db, session.id)
    return token


def signed_in(db: Database, token: str) -> Session | None:
    query = "SELECT session FROM visits WHERE token_sha256 = ? AND last_seen > ?"
    row = db.execute(query, [digest(token), time.time() - TOKEN_SECONDS]).fetchone()
    return row and get_session(db, row["session"])


def unanswered_arrival(db: Database, ticket: str) -> Session | None:
    """The session that this ticket was given, as long as its token has not been used. The reply may have been lost."""
    query = "SELECT session FROM visits WHERE ticket_sha256 = ? AND last_seen > ?"
    row = db.execute(query, [digest(ticket), time.time() - TOKEN_SECONDS]).fetchone()
    return row and get_session(db, row["session"])


def sign_out(db: Database, token: str) -> None:
    db.execute("DELETE FROM visits WHERE token_sha256 = ?", [digest(token)])


def seen_within(db: Database, seconds: float) -> set[int]:
    """Their sessions."""
    return {each for (each,) in db.execute("SELECT session FROM visits WHERE last_seen > ?", [time.time() - seconds])}


def taking_part(db: Database) -> list[int]:
    """The unfinished sessions whose pages are open. Each holds a seat."""
    query = "SELECT session FROM visits JOIN sessions ON id = session WHERE last_seen > ? AND finished IS NULL"
    return [session for (session,) in db.execute(query, [time.time() - PRESENT_SECONDS])]


def take_seat(db: Database, session: Session) -> None:
    db.execute("UPDATE visits SET last_seen = ? WHERE session = ?", [time.time(), session.id])


def keep_seats_over_restart(db: Database) -> None:
    """Those who had one when the server stopped could not report meanwhile."""
    [stopped] = db.execute("SELECT ifnull(max(last_seen), 0) FROM visits").fetchone()
    if time.time() - stopped < LONGEST_RESTART:
        db.execute("UPDATE visits SET last_seen = ? WHERE last_seen > ?", [time.time(), stopped - PRESENT_SECONDS])


def forget_lapsed_tokens(db: Database) -> None:
    db.execute("DELETE FROM visits WHERE last_seen < ?", [time.time() - TOKEN_SECONDS])


def give_return_code(db: Database, participant: int) -> None:
    """Unless they have one."""
    groups = ("".join(secrets.choice(ID_LETTERS) for _ in range(CODE_LETTERS)) for _ in range(CODE_GROUPS))
    db.execute("INSERT OR IGNORE INTO return_codes VALUES (?, ?)", [participant, "-".join(groups)])


def return_code(db: Database, participant: int) -> str | None:
    row = db.execute("SELECT code FROM return_codes WHERE participant = ?", [participant]).fetchone()
    return row and str(row["code"])


def is_return_code(db: Database, participant: int, typed: str) -> bool:
    """In any letter case, and with any spacing."""

    def letters(text: str) -> bytes:
        return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).upper())).encode()

    code = return_code(db, participant)
    return code is not None and hmac.compare_digest(letters(code), letters(typed))
