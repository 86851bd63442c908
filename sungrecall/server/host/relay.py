"""One WebSocket, joined to its session's transfer. Every message to the page is a sound or a list of events."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby

from fastapi import HTTPException, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, ValidationError

from sungrecall.server.host import sound_steps
from sungrecall.server.host.browser_source import Browser
from sungrecall.server.host.limits import SECONDS_TO_ASK
from sungrecall.server.host.state import Host
from sungrecall.server.host.transfer import AudioTransfer, ProtocolViolation
from sungrecall.study.store.sessions import Session

REFUSED, TRY_AGAIN = 1008, 1013
"""A WebSocket's closing codes."""
HEARTBEAT_SECONDS = 1
"""The page takes a long silence for a lost connection."""
SECONDS_TO_READ = 60
"""For which a page may leave what it is sent unread."""


class TransferRequest(BaseModel):
    token: str
    key: str
    transfer: str = Field(max_length=100)
    """Made up by the page for this go at the step."""
    browser: Browser
    begun: bool = False
    """Whether the page has begun to play and record, on an earlier connection."""
    take: int | None = Field(default=None, ge=1, lt=2**63)
    backlog: int = 0
    """How many messages it has for this step so far."""


async def relay(socket: WebSocket, host: Host, signed_in: Callable[[str], Session]) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect, RuntimeError):  # the second is Starlette's word for a socket that has closed
        try:
            opening = TransferRequest.model_validate_json(await asyncio.wait_for(socket.receive_text(), SECONDS_TO_ASK))
            session = await asyncio.to_thread(signed_in, opening.token)
        except (TimeoutError, KeyError, ValidationError):
            await socket.close(REFUSED)
        except HTTPException as error:
            await socket.close(TRY_AGAIN if error.status_code == 429 else REFUSED)
        else:
            await _join(socket, host, session, opening)


async def _join(socket: WebSocket, host: Host, session: Session, opening: TransferRequest) -> None:
    earlier = host.transfers.get(session.id)
    is_theirs = opening.begun and earlier and earlier.name == opening.transfer
    if earlier and is_theirs and (earlier.ended is None or earlier.outcome is not None):
        return await follow(socket, earlier, lambda: None)
    if opening.begun and not opening.take:  # a check is simply done again
        return await conclude(socket, {})
    if not opening.begun and len(host.running_transfers() - {session.id}) >= host.capacity.seats:
        return await conclude(socket, {"done": False, "wait": "busy"})
    if earlier:
        earlier.abandon()
    resent = opening.take if opening.begun else None
    transfer = host.transfers[session.id] = AudioTransfer(
        opening.transfer, opening.browser.rate, take=resent, backlog=opening.backlog
    )
    await follow(socket, transfer, lambda: sound_steps.start(host, session, opening.key, transfer, opening.browser))


async def follow(socket: WebSocket, transfer: AudioTransfer, once_attached: Callable[[], None]) -> None:
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(woken.set)

    async def listen() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive" and transfer.is_attached(wake):
            transfer.deliver(message["bytes"] if message.get("text") is None else message["text"])

    transfer.attach(wake)
    once_attached()
    listener = asyncio.create_task(listen())
    listener.add_done_callback(lambda _: woken.set())
    try:
        while transfer.is_attached(wake) and not listener.done():
            woken.clear()
            has_ended = transfer.ended is not None
            await asyncio.wait_for(_send(socket, transfer), SECONDS_TO_READ)
            if has_ended and transfer.outcome is None:
                return await socket.close(TRY_AGAIN)
            if has_ended and transfer.outcome is not None:
                await socket.send_json([{"event": "outcome", **transfer.outcome}])
                # Let the page close: closing on audio that is on its way could reset the socket, outcome and all.
                await asyncio.wait([listener], timeout=SECONDS_TO_ASK)
                return await socket.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), HEARTBEAT_SECONDS)
        if listener.done() and isinstance(fault := listener.exception(), ProtocolViolation):
            transfer.abandon()
            await socket.close(REFUSED, str(fault))
    except TimeoutError:
        pass
    finally:
        listener.cancel()
        transfer.detach(wake)


async def _send(socket: WebSocket, transfer: AudioTransfer) -> None:
    waiting = transfer.collect()
    if not waiting:
        await socket.send_json([])
    for is_sound, messages in groupby(waiting, key=lambda message: isinstance(message, bytes)):
        together = list(messages)
        await (
            socket.send({"type": "websocket.send", "bytes": together[0]}) if is_sound else socket.send_json(together)
        )


async def conclude(socket: WebSocket, outcome: dict[str, object]) -> None:
    await socket.send_json([{"event": "outcome", **outcome}])
    await socket.close()
