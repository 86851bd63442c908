"""The experimenter's side of the server. Everything but signing in needs the token that the passcode buys."""

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soundfile
from fastapi import APIRouter, Body, Depends, HTTPException, Query
from fastapi import Path as InPath
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field

from realtime.synth.stimuli import render
from scoring.judging import JUDGING
from sungrecall.analysis.analysis import Analysis
from sungrecall.formats.matrix import as_melody
from sungrecall.messages import for_a_page
from sungrecall.report.page import report_html
from sungrecall.report.summary import summarise
from sungrecall.server.experimenter.deliveries import FramedPages, zipped
from sungrecall.server.experimenter.overview import (
    PAGE,
    answer_list,
    described,
    participant_list,
    review_state,
    shown,
    shown_verdicts,
    take_numbers,
    take_rows,
)
from sungrecall.server.experimenter.passcode import Login
from sungrecall.server.guards import EXPERIMENTER_PREFIX, Token
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.export.analysed import analyse_folder
from sungrecall.study.export.folder import export_folder
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import takes
from sungrecall.study.store.corrections import correct_take, current_result
from sungrecall.study.store.rescoring import outdated_takes
from sungrecall.study.store.review import next_flagged, set_checked
from sungrecall.study.store.sessions import Session, delete_participant, get_session
from sungrecall.study.store.takes import StoredTake
from sungrecall.study.store.visits import give_return_code, return_code
from sungrecall.trial.result import Result
from sungrecall.trial.versions import Scorer

RowNumber = Annotated[int, InPath(ge=1, lt=2**63)]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
OUTDATED = "The scores above are an earlier release's, until you rescore. Today these notes are judged so:"
SECONDS_OF_RESCORING = 1
"""For one request, after which the page shows how far it has come."""
STALE = "This take has been changed in another window, so your change was not saved. Look at its notes again."


class Correction(BaseModel):
    change: Literal["move", "split", "merge", "add", "delete", "octave", "restore"]
    notes: list[tuple[float, float, float]] = Field(max_length=5000)
    based_on: int | None = None
    """The newest of `versions` when the change was made. If another has been added since, it is refused."""


def experimenter_routes(running: RunningStudy, *more: APIRouter) -> APIRouter:
    login = Login(running.folder)
    routes = APIRouter(prefix=EXPERIMENTER_PREFIX)
    reports = FramedPages(running.folder)

    def admit(token: Token) -> None:
        login.admit(token)

    @routes.post("/door")
    def sign_in(passcode: Annotated[str, Body(embed=True, max_length=1000)]) -> Json:
        return {"token": login.sign_in(passcode)}

    @routes.put("/door")
    def stay_signed_in(token: Token) -> None:
        login.admit(token)

    @routes.delete("/door")
    def sign_out(token: Token) -> None:
        if login.sign_out(token):
            reports.forget()

    @routes.get("/reports/{ticket}")
    def show_report(ticket: str) -> Response:
        return reports.hand_over(ticket)

    for inside in (_study_routes(running), _analysis_routes(running, reports), _take_routes(running, reports), *more):
        routes.include_router(inside, dependencies=[Depends(admit)])
    return routes


def _study_routes(running: RunningStudy) -> APIRouter:
    routes = APIRouter()

    @routes.get("/participants")
    def participants() -> Json:
        with running.folder.reading() as db:
            return participant_list(running, db)

    @routes.get("/participants/{participant}/answers")
    def answers(participant: RowNumber) -> Json:
        with running.folder.reading() as db:
            return answer_list(running, db, participant)

    @routes.delete("/participants/{participant}")
    def withdraw(participant: RowNumber) -> None:
        microphone = running.microphone_of(participant)
        if not microphone.acquire(timeout=1):
            raise HTTPException(409, "A take is being recorded. Try again when it has ended.")
        try:
            delete_participant(running.folder, participant)
        finally:
            microphone.release()

    @routes.post("/participants/{participant}/return-code")
    def show_return_code(participant: RowNumber) -> Json:
        with running.folder.writing() as db:
            if not db.execute("SELECT 1 FROM participants WHERE id = ?", [participant]).fetchall():
                raise HTTPException(404, "There is no such participant.")
            give_return_code(db, participant)  # someone who began at a kiosk has none yet
            return {"code": return_code(db, participant)}

    @routes.get("/takes")
    def list_takes(
        participant: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        flagged: bool = False,
        with_checked: bool = False,
    ) -> Json:
        """The page keeps the `numbers`, so that no take moves to another page while the list is worked through."""
        with running.folder.reading() as db:
            numbers = take_numbers(db, participant, flagged, with_checked)
            return {"numbers": numbers, "takes": take_rows(db, numbers[:PAGE]), "page_size": PAGE}

    @routes.post("/take-rows")
    def later_page(numbers: Annotated[list[RowId], Body(embed=True, max_length=PAGE)]) -> Json:
        with running.folder.reading() as db:
            return {"takes": take_rows(db, numbers)}

    @routes.post("/rescore")
    def rescore(after: int = 0) -> Json:
        """Some of the outdated takes that come `after` that one."""
        with running.folder.reading() as db:
            waiting = [take for take in outdated_takes(db) if take > after]
        problems, deadline = [], time.monotonic() + SECONDS_OF_RESCORING
        while waiting and time.monotonic() < deadline:
            after = waiting.pop(0)
            problems.append(running.rescorer.rescore(after))
        return {"after": after, "left": len(waiting), "problems": list(filter(None, problems))}

    @routes.post("/export")
    def export(audio: bool = False) -> Response:
        return zipped(lambda out: export_folder(running.folder, out, audio=audio))

    return routes


def _analysis_routes(running: RunningStudy, reports: FramedPages) -> APIRouter:
    routes = APIRouter(prefix="/analysis")

    def analysed(
        participant: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        measure: str | None = None,
        features: str = "",
        blocks: str = "",
    ) -> Callable[[], Analysis]:
        return partial(
            analyse_folder,
            running.folder,
            running.study.title,
            participant=participant,
            measure=measure,
            features=features,
            blocks=blocks,
        )

    @routes.post("")
    def prepare_page(analyse: Annotated[Callable[[], Analysis], Depends(analysed)]) -> Json:
        return reports.offer(lambda: analyse().html())

    @routes.post("/files")
    def files(analyse: Annotated[Callable[[], Analysis], Depends(analysed)]) -> Response:
        return zipped(analyse().write)

    return routes


def _take_routes(running: RunningStudy, reports: FramedPages) -> APIRouter:
    routes = APIRouter(prefix="/takes/{number}")
    folder = running.folder

    def find(number: int) -> tuple[StoredTake, Session, Result]:
        with folder.reading() as db:
            take = takes.get_take(db, number)
            if take is None or take.version is None:
                raise HTTPException(404, "That take has no recording.")
            session = get_session(db, take.session)
            return take, session, current_result(db, take, running.plans[session.study])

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
            earlier = takes.results_so_far(db, take.id, take.version or 0)[:-1]
            for version in versions:
                its_scores = takes.stored_result(db, take.id, version["version"])
                version["shown"] = shown(its_scores) | {"notes": shown_verdicts(its_scores)["notes"]}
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
            "summary": [OUTDATED] * (Scorer.of(scores["provenance"]).judging != JUDGING)
            + list(filter(None, map(for_a_page, summarise(result)))),
            "flags": described(scores["flags"]),
            "earlier": [shown(each) for each in earlier],
            "versions": versions,
        }

    @routes.post("/corrections")
    def correct(number: RowNumber, correction: Correction) -> Json:
        take, session, _ = find(number)
        notes = as_melody(correction.notes, "The correction", lambda row: f"note {row + 1}")
        with folder.reading() as db:
            is_the_engines = np.array_equal(notes, takes.stored_transcription(db, take.id, 0).notes)
        running.rescorer.rescore(take.id)  # so that all its versions are on one scale
        with folder.writing() as db:
            if correction.based_on not in (None, takes.newest_version(db, take.id)):
                raise HTTPException(409, STALE)
            notes = takes.stored_transcription(db, take.id, 0).notes if is_the_engines else notes
            correct_take(db, take, running.plans[session.study], correction.change, notes)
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

    def report(number: int) -> str:
        take, session, result = find(number)
        title = f"Take {take.id}: {session.label} singing {take.melody}{' (corrected)' if take.version else ''}"
        return report_html(result, audio=audio_of(take, session), title=title)

    @routes.post("/report")
    def prepare_report(number: RowNumber) -> Json:
        return reports.offer(partial(report, number))

    return routes
