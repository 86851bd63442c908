"""What the participant's page is told. It learns of the step at hand, and of no score that the study withholds."""

from sungrecall.kiosk.blocks import BLOCK_TYPES
from sungrecall.kiosk.blocks.base.block import Json, Step
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.steps import step_to_go_back_to
from sungrecall.kiosk.store.consent import is_only_looking
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import Session
from sungrecall.kiosk.texts import with_defaults


def kiosk_view(kiosk: Kiosk) -> Json:
    shown = kiosk.study.model_dump(include={"title", "language", "direction", "idle_seconds", "participant_ids"})
    return shown | {"texts": with_defaults(kiosk.study.texts), "pages": sorted({each.page for each in BLOCK_TYPES})}


def step_view(kiosk: Kiosk, db: Database, session: Session) -> Json:
    """With whose turn it is, whether stopping would keep their visit, and the `previous` step if they may go back."""
    steps = kiosk.steps(db, session)
    step, previous = next((step for step in steps if not step.done), None), step_to_go_back_to(steps)
    visit = {
        "participant": session.label,
        "is_kept": not is_only_looking(db, kiosk.plans, session),
        "previous": previous and _view(previous, steps),
    }
    if step:
        return visit | _view(step, steps)
    texts = kiosk.plans[session.study].study.settings_for(session.condition).texts
    issued_id = session.label if kiosk.study.participant_ids == "issued" else None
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
