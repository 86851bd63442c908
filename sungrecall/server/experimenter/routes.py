"""The experimenter's side of the server. Everything but signing in needs the token that the passcode buys."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request
from fastapi.responses import Response
from pydantic import Field

from sungrecall.analysis.analysis import Analysis
from sungrecall.server.experimenter.deliveries import FramedPages, zipped
from sungrecall.server.experimenter.one_take import RowNumber, take_routes
from sungrecall.server.experimenter.overview import (
    PAGE,
    answer_list,
    participant_list,
    take_rows,
)
from sungrecall.server.experimenter.passcode import Login
from sungrecall.server.experimenter.raters import rating_routes
from sungrecall.server.experimenter.take_list import Wanted, own_columns, take_numbers
from sungrecall.server.experimenter.withdrawal import delete_between_takes
from sungrecall.server.guards import EXPERIMENTER_PREFIX, Token
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.export.analysed import analyse_folder
from sungrecall.study.export.folder import export_folder
from sungrecall.study.export.public import export_for_archive
from sungrecall.study.running import RunningStudy
from sungrecall.study.store.rescoring import outdated_takes
from sungrecall.study.store.visits import give_return_code, return_code

RowId = Annotated[int, Field(ge=1, lt=2**63)]
FILTER = "has."
"""In a query, before the name of a column."""
SECONDS_OF_RESCORING = 1
"""For one request, after which the page shows how far it has come."""


def experimenter_routes(running: RunningStudy, raters_origin: str | None, *more: APIRouter) -> APIRouter:
    login = Login(running.folder)
    routes = APIRouter(prefix=EXPERIMENTER_PREFIX)
    reports = FramedPages(running.folder)

    def admit(token: Token) -> None:
        login.admit(token)

    @routes.post("/door")
    def sign_in(passcode: Annotated[str, Body(embed=True, max_length=1000)]) -> Json:
        return {"token": login.sign_in(passcode)}

    @routes.get("/door")
    def describe() -> Json:
        return {"face": running.face}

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

    own = _study_routes(running), _analysis_routes(running, reports), take_routes(running, reports)
    for inside in (*own, rating_routes(running, raters_origin), *more):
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
        delete_between_takes(running, participant)

    @routes.post("/participants/{participant}/return-code")
    def show_return_code(participant: RowNumber) -> Json:
        with running.folder.writing() as db:
            if not db.execute("SELECT 1 FROM participants WHERE id = ?", [participant]).fetchall():
                raise HTTPException(404, "There is no such participant.")
            give_return_code(db, participant)  # someone who began at a kiosk has none yet
            return {"code": return_code(db, participant)}

    @routes.get("/takes")
    def list_takes(
        request: Request,
        participant: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        flagged: bool = False,
        with_checked: bool = False,
        sort: str = "-id",
    ) -> Json:
        """The page keeps the `numbers`, so that no take moves to another page while the list is worked through."""
        asked = request.query_params.items()
        filters = {name.removeprefix(FILTER): typed for name, typed in asked if name.startswith(FILTER)}
        with running.folder.reading() as db:
            numbers = take_numbers(db, Wanted(participant, flagged, with_checked, sort, filters))
            return {
                "numbers": numbers,
                "takes": take_rows(db, numbers[:PAGE]),
                "page_size": PAGE,
                "own": own_columns(db),
            }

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
    def export(audio: bool = False, public: bool = False) -> Response:
        if public:
            return zipped(lambda out: export_for_archive(running.folder, out, None))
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
