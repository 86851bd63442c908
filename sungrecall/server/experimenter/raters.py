"""The experimenter's side of rating: the scale, the sample and the raters' links."""

from typing import Annotated

from fastapi import APIRouter, Body

from scoring.errors import InputError
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.export.rows import exported_takes
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import ratings
from sungrecall.study.store.consent import admitted_sessions
from sungrecall.study.store.folder import Database
from sungrecall.study.store.imports import has_audio

LARGEST_SAMPLE = 10_000


def rating_routes(running: RunningStudy, raters_origin: str | None) -> APIRouter:
    """`raters_origin` is where their links lead, if that is not where these pages are."""
    routes, folder = APIRouter(prefix="/rating"), running.folder

    @routes.get("")
    def show() -> Json:
        with folder.reading() as db:
            query = "SELECT id, name, count(at) AS rated FROM raters LEFT JOIN ratings ON rater = id GROUP BY id"
            return {
                "scale": ratings.scale_of(db).model_dump(),
                "size": db.execute("SELECT count(*) FROM rating_sample").fetchone()[0],
                "raters": list(map(dict, db.execute(query))),
                "has_begun": ratings.has_ratings(db),
                "origin": raters_origin,
            }

    @routes.put("")
    def draw(scale: ratings.Scale, size: Annotated[int, Body(ge=1, le=LARGEST_SAMPLE)]) -> None:
        with folder.snapshot() as copy:
            candidates = _fit_to_rate(running, copy)
        if not candidates:
            raise InputError("There are no recordings to rate yet.")
        with folder.writing() as db:
            still_there = {
                take: candidates[take] for (take,) in db.execute("SELECT id FROM takes") if take in candidates
            }
            ratings.set_scale(db, scale)
            ratings.draw_sample(db, size, still_there)

    @routes.post("/raters")
    def give_link(name: Annotated[str, Body(embed=True, pattern=r"\S", max_length=100)]) -> Json:
        with folder.writing() as db:
            return {"token": ratings.give_link(db, " ".join(name.split()))}

    @routes.delete("/raters")
    def remove(name: Annotated[str, Body(embed=True)]) -> None:
        with folder.writing() as db:
            db.execute("DELETE FROM raters WHERE name = ?", [name])

    return routes


def _fit_to_rate(running: RunningStudy, db: Database) -> dict[int, int]:
    """The takes that count and can be heard, each with its participant."""
    return {
        row.take.id: row.session.participant
        for row in exported_takes(db, admitted_sessions(db, running.plans), running.plans)
        if row.take.status == "done"
        and row.columns["block_type"] != "practice"
        and not row.columns["exclusion_reason"]
        and has_audio(db, row.take.id)
    }
