"""Runs the steps that use the microphone, and has what they gave on disk before it returns."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

from realtime.audio.devices import DeviceError
from realtime.disk import sync_folders
from scoring.errors import InputError
from sungrecall.conditions import Conditions, read_conditions
from sungrecall.hear import hear
from sungrecall.judge import judge
from sungrecall.kiosk.blocks.base.block import Json, Step, Trial
from sungrecall.kiosk.blocks.base.microphone import Finding, MeasuringBlock
from sungrecall.kiosk.blocks.base.sung import SungBlock
from sungrecall.kiosk.feedback import feedback_view
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.store import takes
from sungrecall.kiosk.store.sessions import Session, add_fault, get_session, save_response
from sungrecall.kiosk.store.sign_ins import stay_signed_in
from sungrecall.live.events import Event, LevelMeasured, PhaseBegan
from sungrecall.live.plan import TakeSettings
from sungrecall.live.run import run_take
from sungrecall.live.saving import write_conditions

log = logging.getLogger("sungrecall.kiosk")
WIND_DOWN_SECONDS = 10
"""How long to wait for a take whose page has just been closed."""


class Cues:
    """The line between a step and the page that shows it."""

    def __init__(self, send: Callable[[Json], object]) -> None:
        self._send = send
        self._phase = ""
        self.live = False
        self.abandoned = False
        self.stop = threading.Event()

    def show(self, event: Event) -> None:
        if isinstance(event, PhaseBegan):
            self._phase = event.phase
        if self.live or isinstance(event, PhaseBegan | LevelMeasured):
            self._send(event.to_dict())

    def finish_singing(self) -> None:
        if self._phase == "sing":
            self.stop.set()

    def abandon(self) -> None:
        """A step that had already ended is none the worse for this."""
        if self._phase != "done" and not self.stop.is_set():
            self.abandoned = True
        self.stop.set()


def use_microphone(kiosk: Kiosk, session: Session, key: str, cues: Cues) -> Json:
    """Run the step named `key`, if it is the session's next. The next view of the step tells of any fault."""
    if not kiosk.microphone.acquire(timeout=WIND_DOWN_SECONDS):
        return {}
    try:
        recover_takes(kiosk)
        with kiosk.folder.reading() as db:
            step = kiosk.next_step(db, session)
        return _run(kiosk, session, step, cues) if step and step.key == key and not cues.abandoned else {}
    except (OSError, sqlite3.Error) as error:
        log.error("The session has stopped, because writing to %s failed: %s", kiosk.folder.path, error)
        return {"refusal": "write_failed"}
    except Exception:
        log.exception("The step %s failed.", key)
        return {"refusal": "fault"}
    finally:
        kiosk.microphone.release()


def _run(kiosk: Kiosk, session: Session, step: Step, cues: Cues) -> Json:
    try:
        if step.trial and isinstance(step.block, SungBlock):
            return _sing(kiosk, session, step, step.block, step.trial, cues)
        if not isinstance(step.block, MeasuringBlock):
            return {}
        finding = step.block.measure(kiosk.source, cues.show, cues.stop)
    except DeviceError as error:
        log.error("%s", error)
        finding = Finding(problem="no_device")
    if cues.abandoned:  # nothing was recorded, so the step is simply still to do
        return {"done": False}
    with kiosk.folder.writing() as db:
        if finding.problem:
            add_fault(db, session.id, step.state.name, step.item, finding.problem)
        else:
            save_response(db, session.id, step.state.name, step.item, finding.response)
        stay_signed_in(db, session)
        kiosk.finish_if_done(db, session)
    return {"done": not finding.problem}


def _sing(kiosk: Kiosk, session: Session, step: Step, block: SungBlock, trial: Trial, cues: Cues) -> Json:
    folder, profile, settings = kiosk.folder, kiosk.plans[session.study].profile, step.state.settings
    transpose = block.transposition(step.state, trial.melody)
    planned = Conditions(mode=block.mode, transpose=transpose, any_sound=settings.any_sound)
    with folder.writing() as db:
        take = takes.begin_take(db, session.id, step.state.name, trial, planned)
    audio = folder.audio(session.participant, take)
    audio.parent.mkdir(parents=True, exist_ok=True)
    cues.live = settings.feedback == "live"
    how = TakeSettings(
        mode=planned.mode,
        transpose=planned.transpose,
        stimulus=settings.timbre,
        any_sound=planned.any_sound,
        silence=settings.silence,
        time_limit=settings.time_limit,
    )
    try:
        result = run_take(
            trial.melody.notes, profile, kiosk.source, how, save=audio, on_event=cues.show, stop=cues.stop
        )
    except DeviceError:
        folder.delete_audio(session.participant, take)
        with folder.writing() as db:
            db.execute("DELETE FROM takes WHERE id = ?", [take])
        raise
    if cues.abandoned:
        result = judge(trial.melody.notes, result.heard, profile, _mark_aborted(audio, result.conditions))

    sync_folders(audio.parent, audio.parent.parent, folder.path)
    with folder.writing() as db:
        done = takes.end_take(db, take, result, block.is_success(result)) == "done"
        stay_signed_in(db, session)
        kiosk.finish_if_done(db, session)
    is_shown = done and settings.feedback != "none"
    return {"done": done, "feedback": feedback_view(result, settings.texts) if is_shown else None}


def _mark_aborted(audio: Path, conditions: Conditions) -> Conditions:
    marked = conditions.model_copy(update={"flags": tuple(dict.fromkeys(["aborted", *conditions.flags]))})
    write_conditions(audio, marked)
    return marked


def recover_takes(kiosk: Kiosk) -> None:
    """Keep and mark any take that a kill or a failed write left unfinished. No take may be running."""
    with kiosk.folder.reading() as db:
        rows = db.execute("SELECT id FROM takes WHERE status = 'recording'").fetchall()
        unfinished = [(take, get_session(db, take.session)) for (id_,) in rows if (take := takes.get_take(db, id_))]
    for take, session in unfinished:
        audio = kiosk.folder.audio(session.participant, take.id)
        try:
            heard = hear(audio, any_sound=take.conditions.any_sound)
        except InputError:
            result = None
        else:
            conditions = _mark_aborted(audio, read_conditions(audio))
            result = judge(take.target, heard, kiosk.plans[session.study].profile, conditions)
        with kiosk.folder.writing() as db:
            takes.end_take(db, take.id, result)
