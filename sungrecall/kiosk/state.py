"""What the server's parts share."""

import threading
from dataclasses import dataclass, field

from realtime.audio.sources import Source
from sungrecall.kiosk.steps import Step, read_history, session_steps
from sungrecall.kiosk.store.folder import Database, DataFolder
from sungrecall.kiosk.store.sessions import Session, finish_session, latest_range
from sungrecall.kiosk.study.definition import Melodies, Study, TrialSettings
from sungrecall.kiosk.study.plan import StudyPlan, store_plan, stored_plans
from sungrecall.live.vocal_range import VocalRange, transposition_into


@dataclass(frozen=True)
class Kiosk:
    folder: DataFolder
    plans: dict[int, StudyPlan]
    """Every version of the study that the folder has seen."""
    current: int
    """The version that new sessions get."""
    source: Source
    microphone: threading.Lock = field(default_factory=threading.Lock)

    @property
    def study(self) -> Study:
        return self.plans[self.current].study

    def steps(self, db: Database, session: Session) -> list[Step]:
        return session_steps(self.plans[session.study], session, read_history(db, session))

    def next_step(self, db: Database, session: Session) -> Step | None:
        return next((step for step in self.steps(db, session) if not step.done), None)

    def finish_if_done(self, db: Database, session: Session) -> None:
        if self.next_step(db, session) is None:
            finish_session(db, session)

    def settings(self, session: Session, step: Step | None) -> TrialSettings:
        return self.plans[session.study].study.settings_for(session.condition, step.block if step else None)

    def transposition(self, db: Database, session: Session, step: Step) -> int:
        """Long notes are chosen within the range, so only melodies are moved."""
        found = latest_range(db, session)
        if step.trial and found and isinstance(step.block, Melodies) and self.settings(session, step).fit_range:
            return transposition_into(step.trial.melody.notes, VocalRange(*found))
        return 0


def open_kiosk(folder: DataFolder, plan: StudyPlan, source: Source) -> Kiosk:
    with folder.writing() as db:
        current = store_plan(db, plan)
        return Kiosk(folder, stored_plans(db), current, source)
