"""What the participant's page is told. It learns of the step at hand, and of no score that the study withholds."""

from typing import Any

import numpy as np

from scoring.notes import hz_to_midi
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.steps import Step
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import Session, faults
from sungrecall.kiosk.study.definition import Page, TrialSettings
from sungrecall.kiosk.texts import DEFAULT_TEXTS
from sungrecall.result import Result

NO_RECORDING = ("no_device", "no_signal", "aborted")
"""These never earn a skip: with a dead microphone, the session waits at the same step."""


def kiosk_view(kiosk: Kiosk) -> dict[str, Any]:
    shown = kiosk.study.model_dump(include={"title", "language", "direction", "idle_seconds", "participant_ids"})
    return shown | {"texts": DEFAULT_TEXTS | kiosk.study.texts}


def step_view(kiosk: Kiosk, db: Database, session: Session) -> dict[str, Any]:
    steps = kiosk.steps(db, session)
    step = next((step for step in steps if not step.done), None)
    settings = kiosk.settings(session, step)
    view: dict[str, Any] = {"texts": DEFAULT_TEXTS | settings.texts}
    if step is None:
        return view | {"type": "goodbye", "id": session.label if kiosk.study.participant_ids == "issued" else None}

    view |= {"type": step.block.type, "key": step.key, "progress": sum(step.done for step in steps) / len(steps)}
    if isinstance(step.block, Page):
        return view | {"title": step.block.title, "text": step.block.text}
    if step.question:
        return view | {"question": step.question.model_dump()}
    problems = faults(db, session.id, step.block_name, step.item)
    view |= {"problem": problems[-1] if problems else None, "may_skip": may_skip(db, session, step, settings)}
    if trial := step.trial:
        view |= {"trial": trial.number, "trials": trial.of, "attempt": trial.attempt, "attempts": settings.attempts}
        if settings.feedback == "live":
            view["target"] = (trial.melody.notes + np.array([0, 0, kiosk.transposition(db, session, step)])).tolist()
    return view


def may_skip(db: Database, session: Session, step: Step, settings: TrialSettings) -> bool:
    problems = faults(db, session.id, step.block_name, step.item)
    return sum(code not in NO_RECORDING for code in problems) > settings.retakes


def feedback_view(result: Result) -> dict[str, Any]:
    """The score, and the voice brought to the target's clock and key."""
    overall = result.scores["overall"]
    cents = result.scores["long_note_error"] if result.conditions.mode == "long_note" else None
    return {
        "score": None if overall is None else round(100 * overall),
        "cents": None if cents is None else round(cents),
        "in_tune": cents is not None and abs(cents) <= result.profile.pitch_tolerance,
        "target": result.target.tolist(),
        "hits": [note.target_index for note in result.diagnosis.notes if note.verdict == "hit"],
        "voice": _voice(result),
    }


def _voice(result: Result) -> list[tuple[float, float | None]]:
    contour, fit = result.heard.contour, result.diagnosis.fit
    if contour is None or fit is None:
        return []
    time = contour.time - result.delay
    if result.conditions.mode != "along":
        time = (time - fit.start_offset) / fit.tempo_ratio
    pitch = hz_to_midi(np.maximum(contour.hz, 1)) - result.diagnosis.reference
    return [
        (at, value if hz else None) for at, value, hz in np.column_stack([time, pitch, contour.hz]).round(3).tolist()
    ]
