"""Runs the steps that use the microphone or the speaker, and has what they gave on disk before it returns."""

import logging
import sqlite3
from collections.abc import Callable

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Source
from sungrecall.live.events import PhaseBegan
from sungrecall.live.run import DevicesChangedError
from sungrecall.study.blocks.base.block import Json, Step
from sungrecall.study.blocks.base.microphone import (
    HEARINGS_PREFIX,
    Finding,
    ListeningBlock,
    MeasuringBlock,
    hearings_of,
)
from sungrecall.study.running import RunningStudy
from sungrecall.study.step_control import StepControl
from sungrecall.study.store.sessions import Session, add_fault, forget_round_trip, save_response
from sungrecall.study.store.sign_ins import stay_signed_in
from sungrecall.study.sung_steps import BegunTake, begin_take, sing

log = logging.getLogger("sungrecall")
WIND_DOWN_SECONDS = 10
"""How long to wait for a take whose page has just been closed."""


def in_turn(running: RunningStudy, session: Session, key: str, run: Callable[[], Json]) -> Json:
    """The outcome of `run`, which has this person's microphone to itself. A failure becomes a refusal."""
    microphone = running.microphone_of(session.participant)
    if not microphone.acquire(timeout=WIND_DOWN_SECONDS):
        return {}
    try:
        return run()
    except (OSError, sqlite3.Error) as error:
        log.error("The session has stopped, because writing to %s failed: %s", running.folder.path, error)
        return {"refusal": "write_failed"}
    except Exception:
        log.exception("The step %s failed.", key)
        return {"refusal": "fault"}
    finally:
        microphone.release()


def run_step(
    running: RunningStudy,
    session: Session,
    key: str,
    source: Source,
    control: StepControl,
    on_take: Callable[[BegunTake], None] | None = None,
) -> Json:
    """If it is the session's next. Its next view tells of any fault. `on_take` is told before a take plays."""
    with running.folder.reading() as db:
        step = running.next_step(db, session)
    if not step or step.key != key or control.abandoned:
        return {}
    try:
        if step.trial:
            take = begin_take(running, session, key)
            if not isinstance(take, BegunTake):
                return take
            if on_take:
                on_take(take)
            return sing(running, session, take, source, control)
        if isinstance(step.block, ListeningBlock):
            return _play(running, session, step, step.block, source, control)
        if not isinstance(step.block, MeasuringBlock):
            return {}
        finding = step.block.measure(source, step.state.settings.channel, control.show, control.stop)
    except DevicesChangedError:
        with running.folder.writing() as db:
            add_fault(db, session.id, *forget_round_trip(db, session), "devices_changed")
        return {"done": False}
    except DeviceError as error:
        log.error("%s", error)
        finding = Finding(problem="no_device")
    if control.abandoned:  # nothing was recorded, so the step is simply still to do
        return {"done": False}
    with running.folder.writing() as db:
        if finding.problem:
            add_fault(db, session.id, step.state.name, step.item, finding.problem)
        else:
            save_response(db, session.id, step.state.name, step.item, finding.response)
        stay_signed_in(db, session)
        running.finish_if_done(db, session)
    return {"done": not finding.problem}


def _play(
    running: RunningStudy, session: Session, step: Step, block: ListeningBlock, source: Source, control: StepControl
) -> Json:
    """The hearing is counted first, so that a kill can't hide one."""
    with running.folder.writing() as db:
        save_response(
            db, session.id, step.state.name, HEARINGS_PREFIX + step.item, hearings_of(step.state, step.item) + 1
        )
    control.show(PhaseBegan(0.0, "listen"))
    source.play(block.sound(step), control.stop)
    return {"done": False, "played": not control.abandoned}
