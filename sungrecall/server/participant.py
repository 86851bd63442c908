"""What a participant's page is told, and its answers. It learns only of the step at hand, and of no withheld score."""

from contextlib import suppress

from pydantic import BaseModel

from sungrecall.study.blocks import BLOCK_TYPES
from sungrecall.study.blocks.base.block import Declined, Json, NotAnAnswer, Step
from sungrecall.study.running import RunningStudy
from sungrecall.study.steps import step_to_go_back_to
from sungrecall.study.store.consent import is_empty_visit
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session, delete_session, save_response
from sungrecall.study.store.sign_ins import stay_signed_in
from sungrecall.study.texts import with_defaults


def kiosk_view(running: RunningStudy) -> Json:
    shown = running.study.model_dump(include={"title", "language", "direction", "idle_seconds", "participant_ids"})
    return shown | {"texts": with_defaults(running.study.texts), "pages": sorted({each.page for each in BLOCK_TYPES})}


def step_view(running: RunningStudy, db: Database, session: Session) -> Json:
    """With whose turn it is, whether stopping would keep their visit, and the `previous` step if they may go back."""
    steps = running.steps(db, session)
    step, previous = next((step for step in steps if not step.done), None), step_to_go_back_to(steps)
    visit = {
        "participant": session.label,
        "is_kept": not is_empty_visit(db, running.plans, session),
        "previous": previous and _view(previous, steps),
    }
    if step:
        return visit | _view(step, steps)
    texts = running.plans[session.study].study.settings_for(session.condition).texts
    issued_id = session.label if running.study.participant_ids == "issued" else None
    return visit | {"texts": with_defaults(texts), "type": "goodbye", "id": issued_id}


def _view(step: Step, steps: list[Step]) -> Json:
    return {
        "texts": with_defaults(step.state.settings.texts),
        "type": step.block.type,
        "page": step.block.page,
        "key": step.key,
        "progress": sum(each.done for each in steps) / len(steps),
        **step.block.view(step),
    }


class Answer(BaseModel):
    key: str
    value: bool | str
    again: bool = False
    """Whether it replaces the answer to the step before."""


def answer_step(running: RunningStudy, session: Session, answer: Answer) -> Json:
    """An answer that comes twice, or for another step, changes nothing."""
    try:
        with suppress(NotAnAnswer), running.folder.writing() as db:
            step = step_to_go_back_to(running.steps(db, session)) if answer.again else running.next_step(db, session)
            if step and step.key == answer.key:
                response = step.block.accept(step, answer.value)
                save_response(db, session.id, step.state.name, step.item, response)
                stay_signed_in(db, session)
                running.finish_if_done(db, session)
    except Declined:
        with running.microphone_of(session.participant):
            delete_session(running.folder, session)
        return {"declined": True}
    return {}
