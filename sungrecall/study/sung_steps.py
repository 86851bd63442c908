"""One take of a study, from its row in the database to its stored result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Source
from realtime.disk import sync_folders
from scoring.errors import InputError
from scoring.notes import OFFSET
from sungrecall.live.plan import seconds_to_sing
from sungrecall.live.presentation import LONGEST_COUNT
from sungrecall.live.run import run_take
from sungrecall.live.saving import save_trial
from sungrecall.study.blocks.base.block import Json, Step
from sungrecall.study.blocks.base.sung import SungBlock, seeded_bytes, trial_item
from sungrecall.study.feedback import feedback_view
from sungrecall.study.running import RunningStudy
from sungrecall.study.step_control import StepControl
from sungrecall.study.store import chains, takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session, get_session, latest_round_trip
from sungrecall.study.store.sign_ins import stay_signed_in
from sungrecall.study.store.takes import StoredTake
from sungrecall.trial.judge import score_trial
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.result import Result
from sungrecall.trial.saved import json_beside, read_saved
from sungrecall.trial.settings import DISTRACTORS, NO_DISTRACTOR
from sungrecall.trial.trial import Trial

SEED_BYTES = 4


@dataclass(frozen=True, eq=False)
class BegunTake:
    id: int
    step: Step
    block: SungBlock
    trial: Trial

    @property
    def longest(self) -> float:
        """Seconds from its first sound to its time limit."""
        trial = self.trial
        recorded = read_sound(trial.recordings["stimulus"]).duration if trial.stimulus else 0
        hearings = trial.hearings * (max(float(trial.target[:, OFFSET].max()), recorded) + trial.gap)
        return hearings + trial.delay + LONGEST_COUNT + seconds_to_sing(trial)


def begin_take(running: RunningStudy, session: Session, key: str) -> BegunTake | Json:
    """Or else the outcome of a step that can't begin. One transaction picks and holds a chain, so no two people can."""
    with running.folder.writing() as db:
        step = running.next_step(db, session)
        if not (step and step.key == key and step.trial and isinstance(step.block, SungBlock)):
            return {}
        if step.trial.must_wait:
            return {"done": False, "wait": "take_turns"}
        trial = step.block.trial_for(step.state, step.trial.melody).changed(
            profile=running.plans[session.study].profile
        )
        trial = _with_sounds(running, session, step, trial)
        take = BegunTake(takes.begin_take(db, session.id, step.state.name, step.trial, trial), step, step.block, trial)
        if step.trial.link and step.state.chain_pool:
            chains.begin_link(db, take.id, step.state.chain_pool, step.trial.link, take.longest)
    return take


def resume_take(running: RunningStudy, session: Session, stored: StoredTake) -> BegunTake | None:
    """An unfinished take as it was begun, if it is still the session's next step. A chain may have moved on since."""
    with running.folder.reading() as db:
        step = running.next_step(db, session)
        is_next = step and step.key == f"{stored.block}/{trial_item(stored.trial, stored.attempt)}"
        if not (is_next and step and step.trial and isinstance(step.block, SungBlock)):
            return None
    trial = _with_sounds(running, session, step, stored.declared(running.plans[session.study]))
    return BegunTake(stored.id, step, step.block, trial)


def sing(running: RunningStudy, session: Session, take: BegunTake, source: Source, control: StepControl) -> Json:
    """Play, record and judge. The outcome is returned once all is on the disk."""
    settings, language = take.step.state.settings, running.plans[session.study].study.language
    control.live = settings.feedback == "live"
    result = record_take(running, session, take.id, take.trial, source, control)
    with running.folder.writing() as db:
        done = _end_take(db, take, result)
        stay_signed_in(db, session)
        running.finish_if_done(db, session)
    is_shown = done and settings.feedback != "none"
    return {"done": done, "feedback": feedback_view(result, settings.texts, language) if is_shown else None}


def record_take(
    running: RunningStudy, session: Session, number: int, trial: Trial, source: Source, control: StepControl
) -> Result:
    """For a take that has its row. Its recording is on the disk on return, and the row is the caller's to end."""
    folder = running.folder
    audio = folder.audio(session.participant, number)
    audio.parent.mkdir(parents=True, exist_ok=True)
    with folder.reading() as db:
        measured = latest_round_trip(db, session)
    try:
        result = run_take(
            trial,
            source,
            save=audio,
            on_event=control.show,
            stop=control.stop,
            stop_flag=lambda: "aborted" if control.abandoned else None,
            measured=measured,
            new_take=running.new_take,
        )
    except DeviceError:
        folder.delete_audio(session.participant, number)
        with folder.writing() as db:
            db.execute("DELETE FROM takes WHERE id = ?", [number])
        raise
    sync_folders(audio.parent, audio.parent.parent, folder.path)
    return result


def _with_sounds(running: RunningStudy, session: Session, step: Step, trial: Trial) -> Trial:
    """With the data folder's copies of its recordings, which are named after their hashes, and a distractor's seed."""
    found: dict[str, Any] = {"recordings": {}}
    for role, typed in (("stimulus", trial.stimulus), ("backing", trial.backing), ("distractor", trial.distractor)):
        if typed and typed not in DISTRACTORS:
            copy = running.plans[session.study].recordings[typed].copy
            found["recordings"][role], found[f"{role}_sha256"] = running.folder.stimulus(copy), Path(copy).stem
        elif typed and typed != NO_DISTRACTOR:
            found["distractor_seed"] = int.from_bytes(seeded_bytes(step.state, step.item)[:SEED_BYTES])
    return trial.changed(**found)


def _end_take(db: Database, take: BegunTake, result: Result) -> bool:
    """Whether it is done, and not spoiled."""
    if takes.end_take(db, take.id, result, take.block.is_success(result)) != "done":
        return False
    assert take.step.trial
    if (notes := take.block.passed_on(result, take.step.state, take.step.trial)) is not None:
        chains.enter_chain(db, take.id, notes)
    return True


def recover_takes(running: RunningStudy, only: Session | None = None) -> None:
    """Keep and mark any take that a kill or a failed write left unfinished. None of them may be running."""
    with running.folder.reading() as db:
        query = "SELECT id FROM takes WHERE status = 'recording' AND session = ifnull(?, session)"
        rows = db.execute(query, [only and only.id]).fetchall()
        unfinished = [(take, get_session(db, take.session)) for (id_,) in rows if (take := takes.get_take(db, id_))]
    for take, session in unfinished:
        audio = running.folder.audio(session.participant, take.id)
        try:
            trial = take.declared(running.plans[session.study], read_saved(json_beside(audio))).with_flags(["aborted"])
            result = score_trial(trial, audio)
            save_trial(audio, trial)
        except InputError:
            result = None
        with running.folder.writing() as db:
            takes.end_take(db, take.id, result)
