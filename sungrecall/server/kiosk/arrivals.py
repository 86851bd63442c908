"""What happens when someone gives their ID, or asks for one."""

import logging

from pydantic import BaseModel

from sungrecall.study.blocks.base.block import Json
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import consent, sessions, sign_ins
from sungrecall.study.store.folder import Database
from sungrecall.study.texts import Refusal

log = logging.getLogger("sungrecall")


class Arrival(BaseModel):
    id: str | None = None
    returning: bool = False


def receive(kiosk: RunningStudy, arrival: Arrival) -> Json:
    """Sign them in. Of an ID that has been used before, they are first told when, and asked whether that was them."""
    if problem := kiosk.folder.room_problem():
        log.error(problem)
        raise Refusal("disk_full")
    issuing = kiosk.study.participant_ids == "issued"
    with kiosk.folder.writing() as db:
        if issuing and arrival.id is None:
            label = sessions.issue_id(db)
            return {"token": _sign_in(kiosk, db, label), "id": label}
        label = sessions.tidy_id(arrival.id or "")
        last = sessions.latest_session(db, label)
        if issuing and not last:
            raise Refusal("id_unknown")
        if last and last.finished and not kiosk.study.offers_session(last.condition, last.number + 1):
            raise Refusal("id_finished")
        if last and not arrival.returning and (last.number > 1 or not consent.is_empty_visit(db, kiosk.plans, last)):
            return {"last_here": sessions.last_active(db, last)}
        return {"token": _sign_in(kiosk, db, label), "id": None}


def _sign_in(kiosk: RunningStudy, db: Database, label: str) -> str:
    sign_ins.sign_out_everyone(db)
    consent.forget_empty_visits(db, kiosk.plans, present=())
    session = sessions.open_session(db, label, kiosk.study, kiosk.current, sessions.begun_today(db))
    kiosk.finish_if_done(db, session)
    return sign_ins.sign_in(db, session)
