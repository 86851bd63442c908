"""Runs the steps that use the microphone or the speaker, and has what they gave on disk before it returns."""

import logging
import sqlite3
from collections.abc import Callable

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Source
from sungrecall.kiosk.blocks.base.block import Json, Step
from sungrecall.kiosk.blocks.base.microphone import (
    HEARINGS_PREFIX,
    Finding,
    ListeningBlock,
    MeasuringBlock,
    hearings_of,
)
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.step_control import StepControl
from sungrecall.kiosk.store.sessions import Session, add_fault, save_response
from sungrecall.kiosk.store.sign_ins import stay_signed_in
from sungrecall.kiosk.sung_steps import BegunTake, begin_take, recover_takes, sing
from sungrecall.live.events import PhaseBegan

log = logging.getLogger("sungrecall.kiosk")
WIND_DOWN_SECONDS = 10
"""How long to wait for a take whose page has just been closed."""


def use_microphone(kiosk: Kiosk, session: Session, key: str, control: StepControl) -> Json:
    """Run the step named `key` on the kiosk's own devices."""

    def run() -> Json:
        assert kiosk.source
        recover_takes(kiosk)
        return run_step(kiosk, session, key, kiosk.source, control)

    return in_turn(kiosk, session, key, run)


def in_turn(kiosk: Kiosk, session: Session, key: str, run: Callable[[], Json]) -> Json:
    """The outcome of `run`, which has this person's microphone to itself. A failure becomes a refusal."""
    microphone = kiosk.microphone_of(session.participant)
    if not microphone.acquire(timeout=WIND_DOWN_SECONDS):
        return {}
    try:
        return run()
    except (OSError, sqlite3.Error) as error:
        log.error("The session has stopped, because writing to %s failed: %s", kiosk.folder.path, error)
        return {"refusal": "write_failed"}
    except Exception:
        log.exception("The step %s failed.", key)
        return {"refusal": "fault"}
    finally:
        microphone.release()


def run_step(
    kiosk: Kiosk,
    session: Session,
    key: str,
    source: Source,
    control: StepControl,
    on_take: Callable[[BegunTake], None] | None = None,
) -> Json:
    """If it is the session's next. Its next view tells of any fault. `on_take` is told before a take plays."""
    with kiosk.folder.reading() as db:
        step = kiosk.next_step(db, session)
    if not step or step.key != key or control.abandoned:
        return {}
    try:
        if step.trial:
            take = begin_take(kiosk, session, key, source)
            if not isinstance(take, BegunTake):
                return take
            if on_take:
                on_take(take)
            return sing(kiosk, session, take, source, control)
        if isinstance(step.block, ListeningBlock):
            return _play(kiosk, session, step, step.block, source, control)
        if not isinstance(step.block, MeasuringBlock):
            return {}
        finding = step.block.measure(source, control.show, control.stop)
    except DeviceError as error:
        log.error("%s", error)
        finding = Finding(problem="no_device")
    if control.abandoned:  # nothing was recorded, so the step is simply still to do
        return {"done": False}
    with kiosk.folder.writing() as db:
        if finding.problem:
            add_fault(db, session.id, step.state.name, step.item, finding.problem)
        else:
            save_response(db, session.id, step.state.name, step.item, finding.response)
        stay_signed_in(db, session)
        kiosk.finish_if_done(db, session)
    return {"done": not finding.problem}


def _play(
    kiosk: Kiosk, session: Session, step: Step, block: ListeningBlock, source: Source, control: StepControl
) -> Json:
    """The hearing is counted first, so that a kill can't hide one."""
    with kiosk.folder.writing() as db:
        save_response(
            db, session.id, step.state.name, HEARINGS_PREFIX + step.item, hearings_of(step.state, step.item) + 1
        )
    control.show(PhaseBegan(0.0, "listen"))
    source.play(block.sound(step), control.stop)
    return {"done": False, "played": not control.abandoned}
