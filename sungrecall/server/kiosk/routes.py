"""The participant's side of the server. No route takes an ID of a session or a take: the sign-in decides."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ValidationError

from sungrecall.server.guards import Token
from sungrecall.server.kiosk.arrivals import Arrival, receive
from sungrecall.server.participant import Answer, answer_step, go_back, kiosk_view, visit_view
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.microphone_steps import in_turn, run_step
from sungrecall.study.running import RunningStudy
from sungrecall.study.step_control import StepControl
from sungrecall.study.store import consent, sign_ins
from sungrecall.study.store.sessions import Session
from sungrecall.study.sung_steps import recover_takes


class Opening(BaseModel):
    token: str
    key: str


def participant_routes(kiosk: RunningStudy) -> APIRouter:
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
            consent.forget_empty_visits(db, kiosk.plans, sign_ins.seated(db))

    @routes.get("/step")
    def show_step(session: SignedIn) -> Json:
        return visit_view(kiosk, session)

    @routes.post("/step")
    def answer(given: Answer, session: SignedIn) -> Json:
        return answer_step(kiosk, session, given)

    @routes.post("/step/back")
    def back(session: SignedIn) -> Json:
        return go_back(kiosk, session)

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


async def _relay(socket: WebSocket, kiosk: RunningStudy, session: Session, key: str) -> None:
    """Run the step in a thread and pass on its events. If the page goes away, the microphone is switched off."""
    loop = asyncio.get_running_loop()
    events = asyncio.Queue[Json | None]()
    control = StepControl(lambda event: loop.call_soon_threadsafe(events.put_nowait, event))

    def run() -> Json:
        assert kiosk.source
        recover_takes(kiosk)
        return run_step(kiosk, session, key, kiosk.source, control)

    async def watch() -> None:
        while (await socket.receive())["type"] == "websocket.receive":
            control.finish_singing()
        control.abandon()

    work = asyncio.create_task(asyncio.to_thread(in_turn, kiosk, session, key, run))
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
