"""A rater's side of the server. It knows a take only by a random code, and is told nothing but its sounds."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, HTTPException
from fastapi.responses import Response

from sungrecall.server.guards import Token
from sungrecall.server.sounds import as_wav, model_sound, take_sound
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import ratings, takes


def rater_routes(running: RunningStudy) -> APIRouter:
    routes, folder = APIRouter(prefix="/api/rater"), running.folder

    def signed_in(token: Token) -> int:
        with folder.reading() as db:
            if rater := ratings.rater_with(db, token):
                return rater
        raise HTTPException(401, "This link does not work. Ask the experimenter for a new one.")

    Rater = Annotated[int, Depends(signed_in)]

    @routes.get("/takes")
    def to_rate(rater: Rater) -> Json:
        with folder.reading() as db:
            return {"scale": ratings.scale_of(db).model_dump(), "takes": ratings.to_rate(db, rater)}

    @routes.get("/takes/{code}/{which}")
    def sound(code: str, which: Literal["model", "take"], _: Rater) -> Response:
        with folder.reading() as db:
            take = takes.get_take(db, ratings.take_called(db, code))
            assert take
            trial, audio = running.trial_and_audio(db, take)
        return as_wav(model_sound(folder, trial) if which == "model" else take_sound(audio, trial))

    @routes.put("/takes/{code}")
    def rate(code: str, rater: Rater, rating: Annotated[int | None, Body(embed=True)] = None) -> None:
        with folder.writing() as db:
            ratings.rate(db, rater, code, rating)

    return routes
