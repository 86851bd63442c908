"""An import from end to end. Each session goes in as one transaction, so it can be stopped and run again."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from realtime.disk import sync_file, sync_folders, write_whole
from realtime.hearing.trackers import load_tracker
from scoring.errors import InputError
from sungrecall.batch.manifest import Manifest
from sungrecall.batch.processes import run_in_processes
from sungrecall.messages import Progress
from sungrecall.study.blocks.base.block import TrialPosition
from sungrecall.study.blocks.base.sung import is_usual_success
from sungrecall.study.importing.hearing import Task, crashed, work
from sungrecall.study.importing.rows import Incoming, incoming_takes
from sungrecall.study.importing.sessions import earlier_session, place
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.store import takes
from sungrecall.study.store.folder import Database, DataFolder, claim_folder, upgraded_folder
from sungrecall.study.store.imports import imported_takes, set_origin
from sungrecall.study.store.sessions import Session
from sungrecall.trial.declare import Given, declare
from sungrecall.trial.result import Result
from sungrecall.trial.saved import as_json, json_beside
from sungrecall.trial.settings import RECORDED

DRAFTS = ".importing"


@dataclass
class Summary:
    added: int = 0
    known: int = 0
    replaced: int = 0
    errors: dict[int, str] = field(default_factory=dict)
    """By row, counted from 1."""


def import_manifest(manifest: Manifest, data: Path, settings: Given, jobs: int, progress: Progress) -> Summary:
    summary, by_session = Summary(), defaultdict[tuple[str, str], list[Incoming]](list)
    for row, take in enumerate(incoming_takes(manifest, settings), 1):
        if isinstance(take, str):
            summary.errors[row] = take
        else:
            by_session[take.participant, take.session].append(take)
        progress("Checking", row, len(manifest.rows))
    if not by_session:
        return summary
    load_tracker(declare(None, settings, RECORDED).tracker_choice)
    with _importing_into(data) as folder:
        with folder.reading() as db:
            due = {key: list(_not_yet_there(db, own)) for key, own in by_session.items()}
        tasks = [Task(take.row, take.job, _draft(folder, take)) for own in due.values() for take in own]
        is_whole = not summary.errors
        with closing(run_in_processes(work, tasks, crashed, jobs)) as outcomes:
            heard: dict[int, Result | str] = {}
            done = 0
            for key, own in by_session.items():
                while not all(take.row in heard for take in due[key]):
                    heard.update([next(outcomes)])
                    progress("Importing", done := done + 1, len(tasks))
                _store_session(folder, own, {take.row: heard.pop(take.row) for take in due[key]}, is_whole, summary)
    return summary


@contextmanager
def _importing_into(data: Path) -> Iterator[DataFolder]:
    """It may be new, and if it is not a kiosk may be running in it."""
    with upgraded_folder(data) if DataFolder(data).database.exists() else claim_folder(data) as folder:
        if problem := folder.room_problem():
            raise InputError(problem)
        try:
            lock = FileLock(data / "import.lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another import is writing to {data}. Wait for it.") from None
        with lock:
            (data / DRAFTS).mkdir(exist_ok=True)
            try:
                yield folder
            finally:
                shutil.rmtree(data / DRAFTS)


def _not_yet_there(db: Database, own: Sequence[Incoming]) -> Iterator[Incoming]:
    session = earlier_session(db, own[0])
    known = {origin.identity for origin in imported_takes(db, session.id).values()} if session else set()
    return (take for take in own if take.origin.identity not in known)


def _draft(folder: DataFolder, take: Incoming) -> Path | None:
    return folder.path / DRAFTS / f"{take.row}.wav" if take.origin.recording else None


def _store_session(
    folder: DataFolder, own: list[Incoming], heard: dict[int, Result | str], is_whole: bool, summary: Summary
) -> None:
    failed = {row: error for row, error in heard.items() if isinstance(error, str)}
    summary.errors |= failed
    if not (sound := [take for take in own if take.row not in failed]):
        return
    try:
        with folder.writing() as db:
            placed = place(db, folder, sound, is_whole=is_whole and not failed)
            if not placed.new.keys() <= heard.keys():
                raise InputError(f"{own[0].participant} was deleted meanwhile.")
            for take in sound:
                if isinstance(result := heard.get(take.row), Result):
                    _add(db, folder, placed.session, take, placed.new[take.row], result)
    except InputError as error:
        summary.errors |= dict.fromkeys((take.row for take in sound), str(error))
        return
    summary.added += len(placed.new)
    summary.known += len(sound) - len(placed.new)
    summary.replaced += placed.replaced


def _add(
    db: Database, folder: DataFolder, session: Session, take: Incoming, at: tuple[int, int], result: Result
) -> None:
    trial, attempt = at
    position = TrialPosition(trial, trial, attempt, StudyMelody(take.melody, result.trial.target))
    number = takes.begin_take(db, session.id, take.block, position, result.trial)
    takes.end_take(db, number, result, is_usual_success(result))
    takes.keep_notation(db, number, result.trial.notation)
    set_origin(db, number, take.origin)
    if model := take.job.trial.recordings.get("stimulus"):  # for raters to hear
        folder.keep_stimulus(f"{result.trial.stimulus_sha256}{model.suffix.lower()}", model)
    if draft := _draft(folder, take):
        audio = folder.audio(session.participant, number)
        audio.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("rb+") as file:
            sync_file(file.fileno())
        draft.replace(audio)
        write_whole(json_beside(audio), as_json(result.trial).encode())
        sync_folders(audio.parent.parent)
