"""The experimenter's routes for one take: seeing it, hearing it, correcting it and remarking on it."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Body, HTTPException
from fastapi import Path as InPath
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field

from realtime.synth.stimuli import render
from scoring.judging import JUDGING
from sungrecall.formats.matrix import as_melody
from sungrecall.messages import for_a_page
from sungrecall.report.page import report_html
from sungrecall.report.summary import summarise
from sungrecall.server.experimenter.deliveries import FramedPages
from sungrecall.server.experimenter.overview import (
    described,
    review_state,
    shown,
    shown_verdicts,
)
from sungrecall.server.sounds import as_wav, model_sound
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import takes
from sungrecall.study.store.corrections import correct_take, current_result
from sungrecall.study.store.imports import has_audio
from sungrecall.study.store.review import next_flagged, reasons_so_far, set_checked, set_remarks
from sungrecall.study.store.sessions import Session, get_session
from sungrecall.study.store.takes import StoredTake
from sungrecall.trial.result import Result
from sungrecall.trial.versions import Scorer

RowNumber = Annotated[int, InPath(ge=1, lt=2**63)]
OUTDATED = "The scores above are an earlier release's, until you rescore. Today these notes are judged so:"
STALE = "This take has been changed in another window, so your change was not saved. Look at its notes again."


class Correction(BaseModel):
    change: Literal["move", "split", "merge", "add", "delete", "octave", "restore"]
    notes: list[tuple[float, float, float]] = Field(max_length=5000)
    based_on: int | None = None
    """The newest of `versions` when the change was made. If another has been added since, it is refused."""


class Remarks(BaseModel):
    """One that is not given stays as it is. An empty `exclusion` lets the take count again."""

    comment: str | None = Field(default=None, max_length=2000)
    exclusion: str | None = Field(default=None, max_length=200)


def take_routes(running: RunningStudy, reports: FramedPages) -> APIRouter:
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
            review |= {"has_audio": has_audio(db, take.id), "reasons": reasons_so_far(db)}
        return {
            **{
                name: getattr(take, name) for name in ("id", "block", "trial", "attempt", "melody", "status", "version")
            },
            **review,
            "label": session.label,
            "session": session.number,
            "duration": result.heard.duration or float(result.heard.notes[:, 1].max(initial=result.target[-1, 1])),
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

    @routes.put("/remarks")
    def remark(number: RowNumber, remarks: Remarks) -> None:
        with folder.writing() as db:
            if takes.get_take(db, number) is None:
                raise HTTPException(404, "There is no such take.")
            set_remarks(db, number, **{name: text.strip() for name, text in remarks if text is not None})

    @routes.get("/model")
    def model(number: RowNumber) -> Response:
        return as_wav(model_sound(folder, find(number)[2].trial))

    @routes.get("/recording")
    def recording(number: RowNumber) -> Response:
        return FileResponse(audio_of(*find(number)[:2]), media_type="audio/wav")

    @routes.get("/notes")
    def played_notes(number: RowNumber) -> Response:
        notes = find(number)[2].heard.notes
        if not len(notes):
            raise HTTPException(404, "There are no notes to play.")
        return as_wav(render(notes, "piano"))

    def report(number: int) -> str:
        take, session, result = find(number)
        title = f"Take {take.id}: {session.label} singing {take.melody}{' (corrected)' if take.version else ''}"
        with folder.reading() as db:
            audio = audio_of(take, session) if has_audio(db, take.id) else None
        return report_html(result, audio=audio, title=title)

    @routes.post("/report")
    def prepare_report(number: RowNumber) -> Json:
        return reports.offer(partial(report, number))

    return routes
