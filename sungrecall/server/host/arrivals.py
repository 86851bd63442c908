"""What happens when someone comes to a host: with a new ID, with none, or with a known one and its return code."""

import logging
import secrets

from pydantic import BaseModel, Field

from sungrecall.server.host.limits import NEWCOMERS_SHARE
from sungrecall.server.host.state import Host
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.store import consent, sessions, visits
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session
from sungrecall.study.store.sign_ins import GRACE_SECONDS, PRESENT_SECONDS
from sungrecall.study.texts import Refusal

log = logging.getLogger("sungrecall")


class SignInRequest(BaseModel):
    id: str | None = Field(default=None, max_length=1000)
    code: str = Field(default="", max_length=100)
    ticket: str = Field(default_factory=secrets.token_urlsafe, min_length=32, max_length=100)
    """Made up by the page. It holds a place in the queue, and lets a request be repeated if its reply is lost."""


def receive(host: Host, arrival: SignInRequest, client_network: str) -> Json:
    """A token, or a place in the queue. One transaction does it all, so people who come together are told apart."""
    with host.folder.writing() as db:
        session = visits.unanswered_arrival(db, arrival.ticket)
        if session is None:
            label, last = _identify(host, db, arrival, client_network)
            resumed = _session_to_resume(host, db, last)
            if resumed is None:
                _check_room(host, db)
            if resumed is None or not resumed.finished:
                seated = [each for each in visits.taking_part(db) if resumed is None or each != resumed.id]
                if place := host.waiting.wait(db, arrival.ticket, host.capacity.seats - len(seated)):
                    return {"waiting": place}
            _spend_arrival(host, client_network)
            session = resumed or _open_session(host, db, label)
        token = visits.sign_in(db, session, arrival.ticket)
        return {"token": token, "id": session.label, "code": visits.return_code(db, session.participant)}


def wait_for_seat(host: Host, session: Session) -> Json | None:
    """None if they have one. Someone who has been away has lost theirs, and queues as a newcomer does."""
    with host.folder.reading() as db:
        if session.id in visits.seen_within(db, PRESENT_SECONDS):
            return None
    with host.folder.writing() as db:
        free_seats = host.capacity.seats - len(visits.taking_part(db))
        place = None if session.finished else host.waiting.wait(db, f"session {session.id}", free_seats)
        if place is None:
            visits.take_seat(db, session)
    return place and {"waiting": place}


def forget_empty_visits(host: Host, db: Database) -> None:
    consent.forget_empty_visits(db, host.plans, visits.seen_within(db, host.study.idle_seconds + GRACE_SECONDS))


def _identify(host: Host, db: Database, arrival: SignInRequest, client_network: str) -> tuple[str, Session | None]:
    """Their ID, and their latest session if they have shown that it is theirs."""
    if host.rate_limits.arrivals_an_address.is_spent(client_network):  # or a right code would still get another reply
        raise Refusal("too_many_arrivals")
    issuing = host.study.participant_ids == "issued"
    if issuing and arrival.id is None:
        return sessions.issue_id(db), None
    label = sessions.tidy_id(arrival.id or "")
    last = sessions.latest_session(db, label)
    if last and visits.is_return_code(db, last.participant, arrival.code):
        return label, last
    is_left = last and last.number == 1 and last.id not in visits.taking_part(db)
    if last and is_left and not issuing and consent.is_empty_visit(db, host.plans, last):
        sessions.erase_session(db, last)  # nothing of theirs was kept, so the ID is free again
        return label, None
    if last or issuing:
        _spend_arrival(host, client_network)
        raise Refusal("id_unknown" if not last else "code_wrong" if arrival.code else "code_needed")
    return label, None


def _session_to_resume(host: Host, db: Database, last: Session | None) -> Session | None:
    """Someone who has had all their sessions gets the last again, for its completion code."""
    if last and last.finished and host.study.expects_session(last.condition, last.number + 1):
        return last if sessions.is_still_to_be_thanked(db, last, host.study) else None
    return last


def _spend_arrival(host: Host, client_network: str) -> None:
    if not host.rate_limits.arrivals_an_address.take(client_network):
        raise Refusal("too_many_arrivals")


def _check_room(host: Host, db: Database) -> None:
    if problem := host.folder.room_problem():
        log.error(problem)
        raise Refusal("disk_full")
    [held] = db.execute("SELECT count(*) FROM sessions").fetchone()
    if held >= host.capacity.visits or host.disk_use.total >= NEWCOMERS_SHARE * host.capacity.disk_bytes:
        raise Refusal("study_full")


def _open_session(host: Host, db: Database, label: str) -> Session:
    session = sessions.open_session(db, label, host.study, host.current, visits.taking_part(db))
    host.finish_if_done(db, session)
    return session
