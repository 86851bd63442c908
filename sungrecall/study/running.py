"""A study that is being served: its data folder, its versions, and any microphone of the server's own."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from realtime.audio.sources import Source
from sungrecall.live.run import NewTake
from sungrecall.live.take import LiveTake
from sungrecall.study.blocks.base.block import Step
from sungrecall.study.file.definition import Study
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.steps import session_steps
from sungrecall.study.store.consent import forget_empty_visits
from sungrecall.study.store.folder import Database, DataFolder
from sungrecall.study.store.plans import ServedPlans, store_collection, store_plan, stored_plans
from sungrecall.study.store.rescoring import Rescorer
from sungrecall.study.store.sessions import Session, finish_session, get_session
from sungrecall.study.store.sign_ins import seated
from sungrecall.study.store.takes import StoredTake
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.trial import Trial


@dataclass(frozen=True)
class RunningStudy:
    folder: DataFolder
    plans: dict[int, StudyPlan]
    """Every version of the study that the folder has seen."""
    current: int
    """The version that new sessions get."""
    source: Source | None
    """Only a kiosk has one."""
    microphone: threading.Lock = field(default_factory=threading.Lock)
    new_take: NewTake = LiveTake
    face: Literal["kiosk", "host", "review", "studio"] = "kiosk"

    @property
    def study(self) -> Study:
        return self.plans[self.current].study

    @property
    def rescorer(self) -> Rescorer:
        return Rescorer(self.folder, self.plans, self.folder.writing)

    def microphone_of(self, participant: int) -> threading.Lock:
        """Whoever holds it may record this person, or delete them."""
        return self.microphone

    def trial_and_audio(self, db: Database, take: StoredTake) -> tuple[Trial, Path]:
        session = get_session(db, take.session)
        return take.declared(self.plans[session.study]), self.folder.audio(session.participant, take.id)

    def steps(self, db: Database, session: Session) -> list[Step]:
        return session_steps(db, self.plans[session.study], session)

    def next_step(self, db: Database, session: Session) -> Step | None:
        return next((step for step in self.steps(db, session) if not step.done), None)

    def finish_if_done(self, db: Database, session: Session) -> None:
        if self.next_step(db, session) is None:
            finish_session(db, session)


def open_kiosk(folder: DataFolder, plan: StudyPlan, source: Source) -> RunningStudy:
    with folder.writing() as db:
        forget_empty_visits(db, stored_plans(db), seated(db))
        current = store_plan(db, folder, plan)
        return RunningStudy(folder, ServedPlans(folder, db), current, source)


def open_for_review(folder: DataFolder) -> RunningStudy:
    """Under the version that was last run, with no study file."""
    with folder.writing() as db:
        [latest] = db.execute("SELECT coalesce((SELECT max(study) FROM sessions), max(id)) FROM studies").fetchone()
        current = latest or store_collection(db, folder, load_profile())
        return RunningStudy(folder, ServedPlans(folder, db), current, None, face="review")
