"""The participant's side of a host. No route takes a session's number: the token decides."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, WebSocket

from sungrecall.server.guards import Token
from sungrecall.server.host.arrivals import SignInRequest, forget_empty_visits, receive, wait_for_seat
from sungrecall.server.host.relay import relay
from sungrecall.server.host.state import Host
from sungrecall.server.participant import Answer, answer_step, go_back, kiosk_view, visit_view
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.store import visits
from sungrecall.study.store.sessions import Session, get_session
from sungrecall.study.store.sign_ins import stay_signed_in


def participant_routes(host: Host) -> APIRouter:
    routes = APIRouter(prefix="/api")
    folder = host.folder

    def signed_in(token: Token) -> Session:
        with folder.reading() as db:
            session = visits.signed_in(db, token)
        if session is None:
            raise HTTPException(401)
        if not host.rate_limits.requests_a_visit.take(session.id):
            raise HTTPException(429, headers={"Retry-After": "1"})
        return session

    SignedIn = Annotated[Session, Depends(signed_in)]

    @routes.get("/kiosk")
    def describe() -> Json:
        return kiosk_view(host) | {"hosted": True, "id_parameter": host.study.id_parameter}

    @routes.post("/sessions")
    def arrive(arrival: SignInRequest, request: Request) -> Json:
        return receive(host, arrival, request.scope["client_network"])

    @routes.get("/seat")
    def whose(session: SignedIn) -> Json:
        with folder.reading() as db:
            return {"id": session.label, "was_away": session.id not in visits.seen_within(db, host.study.idle_seconds)}

    @routes.put("/seat")
    def stay(session: SignedIn) -> None:
        wait_for_seat(host, session)
        with folder.writing() as db:
            stay_signed_in(db, session)

    @routes.delete("/seat")
    def leave(token: Token, _: SignedIn) -> None:
        with folder.writing() as db:
            visits.sign_out(db, token)
            forget_empty_visits(host, db)

    @routes.get("/step")
    def show_step(session: SignedIn) -> Json:
        if waiting := wait_for_seat(host, session):
            return waiting
        with folder.reading() as db:
            code = visits.return_code(db, session.participant)
        view = visit_view(host, session) | {"return_code": code}
        return view if "key" in view else view | _ending(host, session)

    @routes.post("/step")
    def answer(given: Answer, session: SignedIn) -> Json:
        if transfer := host.transfers.get(session.id):
            transfer.abandon()  # or declining would wait for it
        return answer_step(host, session, given)

    @routes.post("/step/back")
    def back(session: SignedIn) -> Json:
        return go_back(host, session)

    @routes.websocket("/sound")
    async def sound(socket: WebSocket) -> None:
        await relay(socket, host, signed_in)

    return routes


def _ending(host: Host, session: Session) -> Json:
    """What only someone who has done every step is told."""
    study = host.plans[session.study].study
    return {
        "completion_code": study.completion_code,
        "redirect": study.redirect and study.redirect.replace("{id}", quote(session.label, safe="")),
        "will_return": host.study.expects_session(session.condition, session.number + 1),
    }


def presence_routes(host: Host) -> APIRouter:
    """For the experimenter."""
    routes = APIRouter()

    @routes.get("/now")
    def now() -> Json:
        people, running = [], host.running_transfers()
        with host.folder.reading() as db:
            for session in (get_session(db, number) for number in visits.taking_part(db)):
                steps = host.steps(db, session)
                where = {"block": next((step.state.name for step in steps if not step.done), None)}
                where |= {"label": session.label, "condition": session.condition}
                progress = [sum(step.done for step in steps), len(steps)]
                people.append(where | {"progress": progress, "is_singing": session.id in running})
        use = {"seats": host.capacity.seats, "disk_share": host.disk_use.total / host.capacity.disk_bytes}
        return {
            "people": sorted(people, key=lambda person: str(person["label"]).casefold()),
            "waiting": len(host.waiting),
            **use,
        }

    return routes
