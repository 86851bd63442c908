"""A take in the studio. The page plays and records as a host's does, but in shorter chunks, to be judged sooner."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, ValidationError

from scoring.errors import InputError
from scoring.notes import OFFSET
from sungrecall.live.plan import seconds_to_sing
from sungrecall.live.presentation import LONGEST_COUNT
from sungrecall.messages import for_a_page
from sungrecall.server.host.browser_source import Browser, BrowserSource
from sungrecall.server.host.limits import SECONDS_TO_ASK
from sungrecall.server.host.relay import REFUSED, conclude, follow
from sungrecall.server.host.transfer import AudioTransfer, PageGone
from sungrecall.server.studio.views import outcome_view
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.lessons import pupils
from sungrecall.study.lessons.task import Task, trial_of
from sungrecall.study.running import RunningStudy

CHUNK_SECONDS = 0.02
CUT_OFF = {"problem": "aborted"}


class TakeRequest(BaseModel):
    token: str
    transfer: str = Field(max_length=100)
    begun: bool = False
    """Whether the page has begun it on an earlier connection."""
    browser: Browser
    pupil: int = Field(ge=1, lt=2**63)
    task: Task
    language: str = "en"


def sound_routes(running: RunningStudy, is_key: Callable[[str], bool]) -> APIRouter:
    """There is one take at a time, and a new one cuts off the last."""
    routes = APIRouter()
    latest: AudioTransfer | None = None

    @routes.websocket("/api/sound")
    async def sound(socket: WebSocket) -> None:
        nonlocal latest
        await socket.accept()
        with suppress(WebSocketDisconnect, RuntimeError):  # the second is Starlette's word for a socket that has closed
            try:
                asked = TakeRequest.model_validate_json(await asyncio.wait_for(socket.receive_text(), SECONDS_TO_ASK))
            except (TimeoutError, KeyError, ValidationError):
                return await socket.close(REFUSED)
            if not is_key(asked.token):
                return await socket.close(REFUSED)
            if asked.begun:
                is_kept = latest and latest.name == asked.transfer
                return await (
                    follow(socket, latest, lambda: None) if latest and is_kept else conclude(socket, {**CUT_OFF})
                )
            if latest:
                latest.abandon()
            latest = AudioTransfer(asked.transfer, asked.browser.rate, chunk=CHUNK_SECONDS)
            await follow(
                socket, latest, threading.Thread(target=_run, args=(running, asked, latest), daemon=True).start
            )

    return routes


def _run(running: RunningStudy, asked: TakeRequest, transfer: AudioTransfer) -> None:
    outcome: Json = {"problem": "fault"}
    try:
        with running.microphone:
            outcome = _sing(running, asked, transfer)
    except PageGone:
        outcome = CUT_OFF
    except InputError as error:
        outcome = {"detail": for_a_page(str(error))}
    except (OSError, sqlite3.Error) as error:
        logging.getLogger("sungrecall").error("The take could not be saved in %s: %s", running.folder.path, error)
        outcome = {"problem": "write_failed"}
    finally:
        transfer.end(outcome)


def _sing(running: RunningStudy, asked: TakeRequest, transfer: AudioTransfer) -> Json:
    with running.folder.reading() as db:
        trial = trial_of(db, asked.task, pupils.range_of(db, asked.pupil))
    transfer.expect(float(trial.target[:, OFFSET].max()) + LONGEST_COUNT + seconds_to_sing(trial))
    number, result = pupils.sing(running, asked.pupil, trial, BrowserSource(transfer, asked.browser), transfer.control)
    return outcome_view(number, result, asked.language)
