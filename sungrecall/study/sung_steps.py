"""One take of a study, from its row in the database to its stored result."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Source
from realtime.disk import sync_folders
from realtime.sound import Sound
from scoring.errors import InputError
from scoring.notes import OFFSET
from sungrecall.live.plan import TakeSettings, usual_time_limit
from sungrecall.live.presentation import LONGEST_COUNT
from sungrecall.live.recorded import RecordedSound, read_sound
from sungrecall.live.run import run_take, starting_conditions
from sungrecall.live.saving import write_conditions
from sungrecall.study.blocks.base.block import Json, Step
from sungrecall.study.blocks.base.sung import Staging, SungBlock, seeded_bytes, trial_item
from sungrecall.study.feedback import feedback_view
from sungrecall.study.running import RunningStudy
from sungrecall.study.step_control import StepControl
from sungrecall.study.store import chains, takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session, get_session, latest_round_trip
from sungrecall.study.store.sign_ins import stay_signed_in
from sungrecall.study.store.takes import StoredTake
from sungrecall.trial.conditions import Conditions, read_conditions
from sungrecall.trial.hear import hear
from sungrecall.trial.judge import judge
from sungrecall.trial.result import Result

SEED_BYTES = 4
_read_copy = lru_cache(maxsize=16)(read_sound)  # a copy is named after its content, so it never changes


@dataclass(frozen=True, eq=False)
class BegunTake:
    id: int
    step: Step
    block: SungBlock
    staged: Staging
    how: TakeSettings

    @property
    def longest(self) -> float:
        """Seconds from its first sound to its time limit."""
        settings, notes = self.staged.settings, self.staged.notes
        recorded = self.how.stimulus.duration if isinstance(self.how.stimulus, Sound) else 0
        hearings = settings.hearings * (max(float(notes[:, OFFSET].max()), recorded) + settings.gap)
        return hearings + settings.delay + LONGEST_COUNT + (settings.time_limit or usual_time_limit(notes))


def begin_take(running: RunningStudy, session: Session, key: str, source: Source) -> BegunTake | Json:
    """Or else the outcome of a step that can't begin. One transaction picks and holds a chain, so no two people can."""
    with running.folder.writing() as db:
        step = running.next_step(db, session)
        if not (step and step.key == key and step.trial and isinstance(step.block, SungBlock)):
            return {}
        if step.trial.must_wait:
            return {"done": False, "wait": "take_turns"}
        staged = step.block.staging(step.state, step.trial.melody)
        how = _take_settings(running, db, session, step, step.block, staged)
        planned = starting_conditions(source, how)
        number = takes.begin_take(db, session.id, step.state.name, step.trial, staged.notes, planned)
        take = BegunTake(number, step, step.block, staged, how)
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
        staged = step.block.staging(step.state, step.trial.melody)
        staged = replace(staged, notes=stored.target, transpose=round(stored.conditions.transpose))
        return BegunTake(
            stored.id, step, step.block, staged, _take_settings(running, db, session, step, step.block, staged)
        )


def sing(running: RunningStudy, session: Session, take: BegunTake, source: Source, control: StepControl) -> Json:
    """Play, record and judge. The outcome is returned once all is on the disk."""
    folder, profile, settings = running.folder, running.plans[session.study].profile, take.staged.settings
    audio = folder.audio(session.participant, take.id)
    audio.parent.mkdir(parents=True, exist_ok=True)
    control.live = settings.feedback == "live"
    try:
        result = run_take(
            take.staged.notes,
            profile,
            source,
            take.how,
            save=audio,
            on_event=control.show,
            stop=control.stop,
            new_take=running.new_take,
        )
    except DeviceError:
        folder.delete_audio(session.participant, take.id)
        with folder.writing() as db:
            db.execute("DELETE FROM takes WHERE id = ?", [take.id])
        raise
    if control.abandoned:
        result = judge(take.staged.notes, result.heard, profile, _mark_aborted(audio, result.conditions))

    sync_folders(audio.parent, audio.parent.parent, folder.path)
    with folder.writing() as db:
        done = _end_take(db, take, result)
        stay_signed_in(db, session)
        running.finish_if_done(db, session)
    is_shown = done and settings.feedback != "none"
    return {"done": done, "feedback": feedback_view(result, settings.texts) if is_shown else None}


def _take_settings(
    running: RunningStudy, db: Database, session: Session, step: Step, block: SungBlock, staged: Staging
) -> TakeSettings:
    def recorded(path: str | None) -> RecordedSound | None:
        if path is None:
            return None
        return _read_copy(running.folder.stimulus(running.plans[session.study].recordings[path].copy), path)

    settings = staged.settings
    seed = int.from_bytes(seeded_bytes(step.state, step.item)[:SEED_BYTES])
    return TakeSettings(
        mode=block.mode,
        transpose=staged.transpose,
        stimulus=recorded(staged.recording) or settings.timbre,
        presentation=settings.presentation(recorded(settings.distractor_file if settings.delay else None), seed),
        must_match=settings.must_match,
        any_sound=settings.any_sound,
        silence=settings.silence,
        time_limit=settings.time_limit,
        measured=latest_round_trip(db, session) if block.plays_while_recording else None,
    )


def _end_take(db: Database, take: BegunTake, result: Result) -> bool:
    """Whether it is done, and not spoiled."""
    if takes.end_take(db, take.id, result, take.block.is_success(result)) != "done":
        return False
    assert take.step.trial
    if (notes := take.block.passed_on(result, take.step.state, take.step.trial)) is not None:
        chains.enter_chain(db, take.id, notes)
    return True


def _mark_aborted(audio: Path, conditions: Conditions) -> Conditions:
    marked = conditions.model_copy(update={"flags": tuple(dict.fromkeys(["aborted", *conditions.flags]))})
    write_conditions(audio, marked)
    return marked


def recover_takes(running: RunningStudy, only: Session | None = None) -> None:
    """Keep and mark any take that a kill or a failed write left unfinished. None of them may be running."""
    with running.folder.reading() as db:
        query = "SELECT id FROM takes WHERE status = 'recording' AND session = ifnull(?, session)"
        rows = db.execute(query, [only and only.id]).fetchall()
        unfinished = [(take, get_session(db, take.session)) for (id_,) in rows if (take := takes.get_take(db, id_))]
    for take, session in unfinished:
        audio = running.folder.audio(session.participant, take.id)
        try:
            heard = hear(audio, any_sound=take.conditions.any_sound)
        except InputError:
            result = None
        else:
            conditions = _mark_aborted(audio, read_conditions(audio))
            result = judge(take.target, heard, running.plans[session.study].profile, conditions)
        with running.folder.writing() as db:
            takes.end_take(db, take.id, result)
