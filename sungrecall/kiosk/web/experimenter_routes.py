"""The experimenter's side of the server. Everything but the door needs the token that the passcode buys."""

import io
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soundfile
from fastapi import APIRouter, Body, Depends, HTTPException, Query
from fastapi import Path as InPath
from fastapi.responses import FileResponse, HTMLResponse, Response
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from realtime.synth.stimuli import render
from sungrecall.formats.matrix import as_melody
from sungrecall.kiosk.blocks.base.block import Json
from sungrecall.kiosk.export.folder import export_folder
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.store import takes
from sungrecall.kiosk.store.corrections import correct_take, current_result
from sungrecall.kiosk.store.results import is_of_first_release
from sungrecall.kiosk.store.review import next_flagged, set_checked
from sungrecall.kiosk.store.sessions import Session, delete_participant, get_session
from sungrecall.kiosk.store.takes import StoredTake
from sungrecall.kiosk.web.overview import described, participant_list, review_state, shown, shown_verdicts, take_list
from sungrecall.kiosk.web.participant_routes import bearer
from sungrecall.kiosk.web.passcode import Door
from sungrecall.output import PRIVATE
from sungrecall.report.page import report_html
from sungrecall.report.summary import summarise
from sungrecall.result import Result

Token = Annotated[str, Depends(bearer)]
RowNumber = Annotated[int, InPath(ge=1, lt=2**63)]
REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; media-src data: blob:; frame-ancestors 'self'"
)
FIRST_RELEASE = (
    "Version 0.1 scored this take, and stored no correctness. The one above is counted from its verdicts, "
    "and is not exported."
)
STALE = "This take has been changed in another window, so your change was not saved. Look at its notes again."
REPORT_ACTIVITY = """<script>
for (const type of ["pointerdown", "keydown", "wheel", "timeupdate"]) {
  addEventListener(type, () => parent.postMessage("active", "*"), { capture: true });
}
</script>"""
"""The page can't see into the report's frame, and would take someone who is reading it for idle."""


class Correction(BaseModel):
    change: Literal["move", "split", "merge", "add", "delete", "octave", "restore"]
    notes: list[tuple[float, float, float]] = Field(max_length=5000)
    based_on: int | None = None
    """The newest of `versions` when the change was made. If another has been added since, it is refused."""


def experimenter_routes(kiosk: Kiosk) -> APIRouter:
    door = Door(kiosk.folder)
    routes = APIRouter(prefix="/api/experimenter")
    reports: dict[str, str] = {}

    def admit(token: Token) -> None:
        door.admit(token)

    @routes.post("/door")
    def sign_in(passcode: Annotated[str, Body(embed=True, max_length=1000)]) -> Json:
        return {"token": door.sign_in(passcode)}

    @routes.put("/door")
    def stay_signed_in(token: Token) -> None:
        door.admit(token)

    @routes.delete("/door")
    def sign_out(token: Token) -> None:
        door.sign_out(token)

    @routes.get("/reports/{ticket}")
    def show_report(ticket: str) -> Response:
        """A frame can't send the token, so it brings a ticket that works once."""
        if (page := reports.pop(ticket, None)) is None:
            raise HTTPException(404, "Open this report from its take.")
        return HTMLResponse(page + REPORT_ACTIVITY, headers={"Content-Security-Policy": REPORT_POLICY})

    for inside in (_study_routes(kiosk), _take_routes(kiosk, reports)):
        routes.include_router(inside, dependencies=[Depends(admit)])
    return routes


def _study_routes(kiosk: Kiosk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/participants")
    def participants() -> Json:
        with kiosk.folder.reading() as db:
            return participant_list(kiosk, db)

    @routes.delete("/participants/{participant}")
    def withdraw(participant: RowNumber) -> None:
        if not kiosk.microphone.acquire(timeout=1):
            raise HTTPException(409, "A take is being recorded. Try again when it has ended.")
        try:
            delete_participant(kiosk.folder, participant)
        finally:
            kiosk.microphone.release()

    @routes.get("/takes")
    def list_takes(
        participant: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        flagged: bool = False,
        with_checked: bool = False,
        page: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> Json:
        with kiosk.folder.reading() as db:
            return take_list(db, participant, flagged, with_checked, page)

    @routes.post("/export")
    def export(audio: bool = False) -> Response:
        scratch = Path(tempfile.mkdtemp(prefix="sungrecall-export-"))
        try:
            export_folder(kiosk.folder, scratch / "export", audio=audio)
            shutil.rmtree(scratch / "export" / PRIVATE)
            archive = shutil.make_archive(str(scratch / "export"), "zip", scratch / "export")
        except BaseException:
            shutil.rmtree(scratch)
            raise
        return FileResponse(archive, background=BackgroundTask(shutil.rmtree, scratch))

    return routes


def _take_routes(kiosk: Kiosk, reports: dict[str, str]) -> APIRouter:
    routes = APIRouter(prefix="/takes/{number}")
    folder = kiosk.folder

    def find(number: int) -> tuple[StoredTake, Session, Result]:
        with folder.reading() as db:
            take = takes.get_take(db, number)
            if take is None or take.version is None:
                raise HTTPException(404, "That take has no recording.")
            session = get_session(db, take.session)
            return take, session, current_result(db, take, kiosk.plans[session.study].profile)

    def audio_of(take: StoredTake, session: Session) -> Path:
        if not (path := folder.audio(session.participant, take.id)).is_file():
            raise HTTPException(404, f"{path} is missing.")
        return path

    @routes.get("")
    def show_take(number: RowNumber) -> Json:
        take, session, result = find(number)
        with folder.reading() as db:
            versions, contour = takes.changes(db, take.id), takes.stored_transcription(db, take.id, 0).contour
            scores = takes.stored_result(db, take.id, take.version or 0)
            review = review_state(db, take.id) | {"next_flagged": next_flagged(db, take.id)}
        return {
            **{
                name: getattr(take, name) for name in ("id", "block", "trial", "attempt", "melody", "status", "version")
            },
            **review,
            "label": session.label,
            "session": session.number,
            "duration": result.heard.duration,
            "target": result.placed_target.tolist(),
            "contour": [] if contour is None else np.column_stack([contour.time, contour.hz]).round(3).tolist(),
            "left_out": result.left_out,
            "result": scores,
            "shown": shown(scores) | shown_verdicts(scores),
            "summary": summarise(result) + ([FIRST_RELEASE] if is_of_first_release(scores) and scores["notes"] else []),
            "flags": described(scores["flags"]),
            "versions": [version | {"shown": shown(version)} for version in versions],
        }

    @routes.post("/corrections")
    def correct(number: RowNumber, correction: Correction) -> Json:
        take, session, _ = find(number)
        notes = as_melody(correction.notes, "The correction", lambda row: f"note {row + 1}")
        with folder.writing() as db:
            if correction.based_on not in (None, takes.newest_version(db, take.id)):
                raise HTTPException(409, STALE)
            correct_take(db, take, kiosk.plans[session.study].profile, correction.change, notes)
        return show_take(number)

    @routes.put("/checked")
    def mark(number: RowNumber, checked: Annotated[bool, Body(embed=True)]) -> None:
        with folder.writing() as db:
            if takes.get_take(db, number) is None:
                raise HTTPException(404, "There is no such take.")
            set_checked(db, number, checked)

    @routes.get("/recording")
    def recording(number: RowNumber) -> Response:
        return FileResponse(audio_of(*find(number)[:2]), media_type="audio/wav")

    @routes.get("/notes")
    def played_notes(number: RowNumber) -> Response:
        notes = find(number)[2].heard.notes
        if not len(notes):
            raise HTTPException(404, "There are no notes to play.")
        sound, wav = render(notes, "piano"), io.BytesIO()
        soundfile.write(wav, sound.samples, sound.rate, format="WAV")
        return Response(wav.getvalue(), media_type="audio/wav")

    @routes.post("/report")
    def prepare_report(number: RowNumber) -> Json:
        take, session, result = find(number)
        title = f"Take {take.id}: {session.label} singing {take.melody}{' (corrected)' if take.version else ''}"
        ticket = secrets.token_urlsafe()
        reports.clear()
        reports[ticket] = report_html(result, audio=audio_of(take, session), title=title)
        return {"address": f"/api/experimenter/reports/{ticket}"}

    return routes
