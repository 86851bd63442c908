"""What the participant's page is told. It learns of the step at hand, and of no score that the study withholds."""

from sungrecall.kiosk.blocks import BLOCK_TYPES
from sungrecall.kiosk.blocks.base.block import Json
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import Session
from sungrecall.kiosk.texts import DEFAULT_TEXTS


def kiosk_view(kiosk: Kiosk) -> Json:
    shown = kiosk.study.model_dump(include={"title", "language", "direction", "idle_seconds", "participant_ids"})
    return shown | {"texts": DEFAULT_TEXTS | kiosk.study.texts, "pages": sorted({each.page for each in BLOCK_TYPES})}


def step_view(kiosk: Kiosk, db: Database, session: Session) -> Json:
    steps = kiosk.steps(db, session)
    step = next((step for step in steps if not step.done), None)
    if step is None:
        texts = kiosk.plans[session.study].study.settings_for(session.condition).texts
        issued_id = session.label if kiosk.study.participant_ids == "issued" else None
        return {"texts": DEFAULT_TEXTS | texts, "type": "goodbye", "id": issued_id}
    return {
        "texts": DEFAULT_TEXTS | step.state.settings.texts,
        "type": step.block.type,
        "page": step.block.page,
        "key": step.key,
        "progress": sum(step.done for step in steps) / len(steps),
        **step.block.view(step),
    }
