"""What a participant's page is told, and its answers. It learns only of the step at hand, and of no withheld score."""

from contextlib import suppress

from pydantic import BaseModel

from sungrecall.study.blocks import BLOCK_TYPES
from sungrecall.study.blocks.base.block import Declined, Json, NotAnAnswer, Step
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.running import RunningStudy
from sungrecall.study.steps import step_to_go_back_to
from sungrecall.study.store.consent import awaits_consent, is_empty_visit
from sungrecall.study.store.screens import Screen, screen_of, set_screen
from sungrecall.study.store.sessions import Session, delete_session, save_response
from sungrecall.study.store.sign_ins import stay_signed_in
from sungrecall.study.texts import with_defaults


def kiosk_view(running: RunningStudy) -> Json:
    plan = running.plans[running.current]
    shown = plan.study.model_dump(include={"title", "language", "direction", "idle_seconds", "participant_ids"})
    pages = sorted({each.page for each in BLOCK_TYPES})
    return shown | {
        "texts": with_defaults(plan.study.texts, plan.study.language),
        "pages": pages,
        "spoken_texts": _spoken_texts(plan),
    }


def visit_view(running: RunningStudy, session: Session) -> Json:
    """All that the page shows: the step or the last screen, whose turn it is, and the ways back and out."""
    plan = running.plans[session.study]
    with running.folder.reading() as db:
        steps, screen = running.steps(db, session), screen_of(db, session.id)
        visit = {
            "participant": session.label,
            "is_kept": not is_empty_visit(db, running.plans, session),
            "spoken_texts": _spoken_texts(plan),
        }
    if step := _shown_step(steps, screen):
        return visit | _step_view(plan, step, steps) | {"may_go_back": _may_go_back(steps, screen)}
    if screen.state == "to_be_thanked":
        with running.folder.writing() as db:
            set_screen(db, session.id, Screen())
    issued_id = session.label if running.study.participant_ids == "issued" else None
    texts = with_defaults(plan.study.settings_for(session.condition).texts, plan.study.language)
    return visit | {"texts": texts, "type": "goodbye", "id": issued_id}


def _shown_step(steps: list[Step], screen: Screen) -> Step | None:
    if screen.state == "went_back":
        return next(step for step in steps if step.key == screen.step)
    return next((step for step in steps if not step.done), None)


def _may_go_back(steps: list[Step], screen: Screen) -> bool:
    """Only to what was answered just now, and so by the person who is there."""
    previous = step_to_go_back_to(steps)
    return previous is not None and screen == Screen("answered", previous.key)


def _step_view(plan: StudyPlan, step: Step, steps: list[Step]) -> Json:
    """Each block is an equal part of the whole, as some learn their length only on the way."""
    blocks = list(dict.fromkeys(each.state.name for each in steps))
    own = [each.key for each in steps if each.state.name == step.state.name]
    parts_done, place = blocks.index(step.state.name), own.index(step.key)
    spoken = step.block.spoken_for(step)
    return {
        "texts": with_defaults(step.state.settings.texts, plan.study.language),
        "type": step.block.type,
        "page": step.block.page,
        "key": step.key,
        "part": parts_done + 1,
        "parts": len(blocks),
        "progress": (parts_done + place / len(own)) / len(blocks),
        "opens_block": not place,
        "spoken": spoken and _address(plan, spoken),
        **step.block.view(step),
    }


def _spoken_texts(plan: StudyPlan) -> dict[str, str]:
    return {name: _address(plan, path) for name, path in plan.study.spoken_texts.items()}


def _address(plan: StudyPlan, spoken: str) -> str:
    return f"/api/spoken/{plan.recordings[spoken].copy}"


class Answer(BaseModel):
    key: str
    value: bool | str


def answer_step(running: RunningStudy, session: Session, answer: Answer) -> Json:
    """An answer that comes twice, or for another step than is shown, changes nothing."""
    try:
        with suppress(NotAnAnswer), running.folder.writing() as db:
            step = _shown_step(running.steps(db, session), screen_of(db, session.id))
            if step and step.key == answer.key:
                save_response(db, session.id, step.state.name, step.item, step.block.accept(step, answer.value))
                set_screen(db, session.id, Screen("answered", step.key))
                stay_signed_in(db, session)
                running.finish_if_done(db, session)
    except Declined:
        with running.folder.reading() as db:
            has_agreed_before = not awaits_consent(db, running.plans, session)
        with running.microphone_of(session.participant):
            delete_session(running.folder, session, may_be_exported=has_agreed_before)
        return {"declined": True}
    return {}


def go_back(running: RunningStudy, session: Session) -> Json:
    with running.folder.writing() as db:
        if _may_go_back(running.steps(db, session), screen := screen_of(db, session.id)):
            set_screen(db, session.id, screen._replace(state="went_back"))
    return {}
