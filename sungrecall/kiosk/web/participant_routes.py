"""The participant's side of the server. No route takes an ID of a session or a take: the sign-in decides."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ValidationError

from sungrecall.kiosk.blocks.base.block import Declined, Json, NotAnAnswer
from sungrecall.kiosk.microphone_steps import use_microphone
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.step_control import StepControl
from sungrecall.kiosk.steps import step_to_go_back_to
from sungrecall.kiosk.store import consent, sessions, sign_ins
from sungrecall.kiosk.store.sessions import Session
from sungrecall.kiosk.web.arrivals import Arrival, receive
from sungrecall.kiosk.web.views import kiosk_view, step_view


class Answer(BaseModel):
    key: str
    value: bool | str
    again: bool = False
    """Whether it replaces the answer to the step before."""


class Opening(BaseModel):
    token: str
    key: str


def bearer(authorization: Annotated[str, Header()] = "") -> str:
    return authorization.removeprefix("Bearer ")


Token = Annotated[str, Depends(bearer)]


def participant_routes(kiosk: Kiosk) -> APIRouter:
    routes = APIRouter(prefix="/api")
    folder = kiosk.folder

    def signed_in(token: Token) -> Session:
        with folder.reading() as db:
            if session := sign_ins.signed_in(db, token, kiosk.study.idle_seconds):
                return session
        raise HTTPException(401)

    SignedIn = Annotated[Session, Depends(signed_in)]

    @routes.get("/kiosk")
    def describe() -> Json:
        return kiosk_view(kiosk)

    @routes.post("/sessions")
    def arrive(arrival: Arrival) -> Json:
        return receive(kiosk, arrival)

    @routes.put("/seat")
    def stay(session: SignedIn) -> None:
        with folder.writing() as db:
            sign_ins.stay_signed_in(db, session)

    @routes.delete("/seat")
    def leave(token: Token) -> None:
        with folder.writing() as db:
            sign_ins.sign_out(db, token)
            consent.forget_onlookers(db, kiosk.plans, sign_ins.seated(db))

    @routes.get("/step")
    def show_step(session: SignedIn) -> Json:
        with folder.reading() as db:
            return step_view(kiosk, db, session)

    @routes.post("/step")
    def answer(given: Answer, session: SignedIn) -> Json:
        return answer_step(kiosk, session, given)

    @routes.websocket("/microphone")
    async def microphone(socket: WebSocket) -> None:
        await socket.accept()
        try:
            opening = Opening.model_validate_json(await asyncio.wait_for(socket.receive_text(), 10))
            session = await asyncio.to_thread(signed_in, opening.token)
        except (TimeoutError, KeyError, ValidationError, HTTPException):
            await socket.close(1008)
        except WebSocketDisconnect:
            pass
        else:
            await _relay(socket, kiosk, session, opening.key)

    return routes


def answer_step(kiosk: Kiosk, session: Session, answer: Answer) -> Json:
    """An answer that comes twice, or for another step, changes nothing."""
    try:
        with suppress(NotAnAnswer), kiosk.folder.writing() as db:
            step = step_to_go_back_to(kiosk.steps(db, session)) if answer.again else kiosk.next_step(db, session)
            if step and step.key == answer.key:
                response = step.block.accept(step, answer.value)
                sessions.save_response(db, session.id, step.state.name, step.item, response)
                sign_ins.stay_signed_in(db, session)
                kiosk.finish_if_done(db, session)
    except Declined:
        with kiosk.microphone_of(session.participant):
            sessions.delete_session(kiosk.folder, session)
        return {"declined": True}
    return {}


async def _relay(socket: WebSocket, kiosk: Kiosk, session: Session, key: str) -> None:
    """Run the step in a thread and pass on its events. If the page goes away, the microphone is switched off."""
    loop = asyncio.get_running_loop()
    events = asyncio.Queue[Json | None]()
    control = StepControl(lambda event: loop.call_soon_threadsafe(events.put_nowait, event))

    async def watch() -> None:
        while (await socket.receive())["type"] == "websocket.receive":
            control.finish_singing()
        control.abandon()

    work = asyncio.create_task(asyncio.to_thread(use_microphone, kiosk, session, key, control))
    work.add_done_callback(lambda _: events.put_nowait(None))
    watcher = asyncio.create_task(watch())
    try:
        with suppress(WebSocketDisconnect, RuntimeError):
            while event := await events.get():
                await socket.send_json(event)
            await socket.send_json({"event": "outcome", **await work})
            await socket.close()
    finally:
        control.abandon()
        watcher.cancel()
        await work
