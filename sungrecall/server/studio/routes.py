"""All that the studio's page asks of the server, but for singing."""

import asyncio
import tempfile
import tomllib
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request
from fastapi.responses import Response
from pydantic import Field

from scoring.errors import InputError
from sungrecall.formats.errors import TrackChoiceError
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.targets import read_melody
from sungrecall.live.vocal_range import VocalRange
from sungrecall.report.note_names import Custom, NoteNames
from sungrecall.server.experimenter.one_take import RowNumber
from sungrecall.server.experimenter.withdrawal import delete_between_takes
from sungrecall.server.guards import Token
from sungrecall.server.sounds import as_wav, model_sound, take_sound
from sungrecall.server.studio.views import pupil_view, task_view
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.lessons import pupils, repertoire
from sungrecall.study.lessons.staff import typed_melody
from sungrecall.study.lessons.task import Task, trial_of
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import takes
from sungrecall.study.store.rescoring import outdated_takes
from sungrecall.study.store.sessions import participant_called, tidy_id
from sungrecall.study.texts import LANGUAGES, with_defaults
from sungrecall.trial.model import hear_model
from sungrecall.trial.trial import Trial

LOWEST_VOICE, HIGHEST_VOICE = 33, 96
"""A1 and C7, between which singing is heard."""
Pitch = Annotated[int, Field(ge=LOWEST_VOICE, le=HIGHEST_VOICE)]
Pupil = Annotated[int | None, Query(ge=1, lt=2**63)]


def _note_names(custom: Custom = "letters", language: str = "en") -> NoteNames:
    return NoteNames(custom, language)


Names = Annotated[NoteNames, Depends(_note_names)]


def studio_texts(language: str) -> dict[str, str]:
    """The studio's own, over the participant's."""
    own = files(__package__) / "texts" / f"{language if language in LANGUAGES else 'en'}.toml"
    return with_defaults({}, language) | tomllib.loads(own.read_text(encoding="utf-8"))


def studio_routes(running: RunningStudy, is_key: Callable[[str], bool]) -> APIRouter:
    routes = APIRouter(prefix="/api/studio")

    def admit(token: Token) -> None:
        if not is_key(token):
            raise HTTPException(401)

    @routes.get("/words")
    def words(names: Names) -> Json:
        pitches = {pitch: names.of_pitch(pitch) for pitch in range(LOWEST_VOICE, HIGHEST_VOICE + 1)}
        return {"languages": LANGUAGES, "texts": studio_texts(names.language), "pitches": pitches}

    for inside in (_pupil_routes(running), _melody_routes(running)):
        routes.include_router(inside, dependencies=[Depends(admit)])
    return routes


def _pupil_routes(running: RunningStudy) -> APIRouter:
    routes, folder = APIRouter(), running.folder

    @routes.get("/pupils")
    def everyone() -> list[Json]:
        with folder.reading() as db:
            return list(map(dict, db.execute("SELECT id, label AS name FROM participants ORDER BY folded")))

    @routes.post("/pupils")
    def add(name: Annotated[str, Body(embed=True)]) -> Json:
        with folder.writing() as db:
            return {"id": participant_called(db, tidy_id(name))}

    @routes.get("/pupils/{pupil}")
    def show(pupil: RowNumber) -> Json:
        """Takes of an earlier release are rescored first, so that their progress is on one scale."""
        with folder.reading() as db:
            outdated = outdated_takes(db, pupil)
        for take in outdated:
            running.rescorer.rescore(take)
        with folder.reading() as db:
            return pupil_view(running, db, pupil)

    @routes.put("/pupils/{pupil}/range")
    def set_range(pupil: RowNumber, ends: Annotated[tuple[Pitch, Pitch] | None, Body(embed=True)] = None) -> None:
        with folder.writing() as db:
            pupils.set_range(db, pupil, ends and VocalRange(*ends))

    @routes.delete("/pupils/{pupil}")
    def delete(pupil: RowNumber) -> None:
        delete_between_takes(running, pupil)

    @routes.get("/takes/{number}")
    def recording(number: RowNumber) -> Response:
        with folder.reading() as db:
            if (take := takes.get_take(db, number)) is None:
                raise HTTPException(404, "There is no such take.")
            trial, audio = running.trial_and_audio(db, take)
        return as_wav(take_sound(audio, trial))

    return routes


def _melody_routes(running: RunningStudy) -> APIRouter:
    routes, folder = APIRouter(), running.folder

    def declared(task: Task, pupil: Pupil = None) -> Trial:
        with folder.reading() as db:
            return trial_of(db, task, pupils.range_of(db, pupil))

    def keep(name: str, melody: Melody) -> Json:
        with folder.writing() as db:
            return {"name": repertoire.add_melody(db, name, melody)}

    @routes.get("/melodies")
    def every_melody() -> list[Json]:
        with folder.reading() as db:
            own = {name for (name,) in db.execute("SELECT name FROM repertoire")}
            return [
                {"name": name, "title": title, "is_own": name in own} for name, title in repertoire.titles(db).items()
            ]

    @routes.post("/melodies/typed")
    def add_typed(name: Annotated[str, Body()], notes: Annotated[str, Body(max_length=20_000)], names: Names) -> Json:
        melody = typed_melody(notes, names)
        if not len(melody.notes):
            raise InputError("It has no notes.")
        return keep(name or notes, melody)

    @routes.post("/melodies/file")
    async def add_file(request: Request, name: str, part: str | None = None) -> Json:
        content = await request.body()
        return await asyncio.to_thread(lambda: keep(PurePath(name).stem, _melody_in(name, content, part)))

    @routes.delete("/melodies")
    def remove(name: str) -> None:
        with folder.writing() as db:
            repertoire.remove_melody(db, name)

    @routes.post("/task")
    def show_task(
        trial: Annotated[Trial, Depends(declared)], names: Names, width: Annotated[int, Query(ge=200, le=8000)]
    ) -> Json:
        return task_view(trial, names, width)

    @routes.post("/model")
    def model(trial: Annotated[Trial, Depends(declared)]) -> Response:
        return as_wav(model_sound(folder, trial))

    return routes


def _melody_in(name: str, content: bytes, part: str | None) -> Melody:
    """Of an uploaded file, which may be a recording. If it has several parts, the page is asked to choose one."""
    suffix = PurePath(name).suffix
    with tempfile.TemporaryDirectory(prefix="sungrecall-") as scratch:
        (path := Path(scratch, "melody" + suffix * suffix[1:].isalnum())).write_bytes(content)
        try:
            return Melody(hear_model(path).notes) if is_recording(path) else read_melody(path, track=part)
        except TrackChoiceError as error:
            raise HTTPException(409, str(error).replace(str(path), name).partition(" Choose one with")[0]) from None
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
