"""A session's steps, worked out afresh from what is stored. No position is kept, so none can be lost."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from scoring.notes import midi_to_name
from sungrecall.kiosk.blocks.base.staircase import MemorySpan, estimate_span, lengths_given
from sungrecall.kiosk.melodies.generated import Melody
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import Session, latest_range, responses
from sungrecall.kiosk.study.definition import AnyBlock, LongNotes, Melodies, Question, Questions, SungBlock
from sungrecall.kiosk.study.plan import StudyPlan

MIDDLE_RANGE = (55.0, 67.0)
"""Where long notes lie if the singer's range was never measured."""


@dataclass(frozen=True)
class Trial:
    number: int
    of: int
    attempt: int
    melody: Melody


@dataclass(frozen=True)
class Step:
    block_name: str
    block: AnyBlock
    item: str
    """Names the step within its block, and its response in the database."""
    done: bool
    question: Question | None = None
    trial: Trial | None = None

    @property
    def key(self) -> str:
        return f"{self.block_name}/{self.item}"


@dataclass(frozen=True)
class History:
    responses: dict[tuple[str, str], Any]
    successes: dict[tuple[str, int, int], bool]
    """For each block, trial and attempt that has a finished take."""
    vocal_range: tuple[float, float] | None


def trial_item(trial: int, attempt: int) -> str:
    return f"trial:{trial}.{attempt}"


def read_history(db: Database, session: Session) -> History:
    query = "SELECT block, trial, attempt, success FROM takes WHERE session = ? AND status = 'done'"
    successes = {(block, trial, attempt): bool(won) for block, trial, attempt, won in db.execute(query, [session.id])}
    return History(responses(db, session), successes, latest_range(db, session))


def session_steps(plan: StudyPlan, session: Session, history: History) -> list[Step]:
    """All of them, done or not. An adaptive block's melodies are right up to the first that is not done."""
    steps = []
    for name, block in plan.study.blocks_for(session.condition, session.number).items():
        if isinstance(block, Questions):
            for question in block.questions:
                item = f"answer:{question.name}"
                steps.append(Step(name, block, item, (name, item) in history.responses, question=question))
        elif isinstance(block, SungBlock):
            steps += _trial_steps(plan, session, history, name, block)
        else:
            steps.append(Step(name, block, block.type, (name, block.type) in history.responses))
    return steps


def session_spans(plan: StudyPlan, session: Session, history: History) -> dict[str, MemorySpan]:
    """For each adaptive block that was sung to its end."""
    unfinished = {step.block_name for step in session_steps(plan, session, history) if not step.done}
    spans = {}
    for name, block in plan.study.blocks_for(session.condition, session.number).items():
        if isinstance(block, Melodies) and block.order == "adaptive" and name not in unfinished:
            outcomes = _outcomes(history, name, block)
            if span := estimate_span(_ladder(plan.melodies[name]), block.start_length, outcomes):
                spans[name] = span
    return spans


def _trial_steps(plan: StudyPlan, session: Session, history: History, name: str, block: SungBlock) -> Iterator[Step]:
    melodies = _long_notes(block, history) if isinstance(block, LongNotes) else plan.melodies[name]
    if block.order != "fixed":
        melodies = _shuffled(melodies, f"{session.seed}/{name}")
    if isinstance(block, Melodies) and block.order == "adaptive":
        melodies = _adapted(melodies, block, _outcomes(history, name, block))
    melodies = melodies[: block.trials]
    attempts = plan.study.settings_for(session.condition, block).attempts
    for number, melody in enumerate(melodies, 1):
        for attempt in range(1, attempts + 1):
            item = trial_item(number, attempt)
            done = (name, number, attempt) in history.successes or (name, item) in history.responses
            yield Step(name, block, item, done, trial=Trial(number, len(melodies), attempt, melody))


def _long_notes(block: LongNotes, history: History) -> list[Melody]:
    """Whole semitones spread evenly through the range, short of its ends."""
    pitches = np.linspace(*history.vocal_range or MIDDLE_RANGE, block.trials + 2)[1:-1].round()
    return [Melody(midi_to_name(pitch), np.array([[0, block.seconds, pitch]])) for pitch in pitches]


def _shuffled(melodies: list[Melody], seed: str) -> list[Melody]:
    # random.shuffle may change between Pythons, and a resumed session must find the same order.
    order = sorted(range(len(melodies)), key=lambda index: hashlib.sha256(f"{seed}/{index}".encode()).digest())
    return [melodies[index] for index in order]


def _ladder(melodies: list[Melody]) -> list[int]:
    return sorted({len(melody.notes) for melody in melodies})


def _outcomes(history: History, name: str, block: Melodies) -> list[bool | None]:
    """A melody is a success if any attempt at it was."""
    outcomes: dict[int, bool] = {}
    for (block_name, trial, _), success in history.successes.items():
        if block_name == name:
            outcomes[trial] = outcomes.get(trial, False) or success
    return [outcomes.get(trial) for trial in range(1, (block.trials or 0) + 1)]


def _adapted(melodies: list[Melody], block: Melodies, outcomes: list[bool | None]) -> list[Melody]:
    """No melody comes twice until all of its length have been used."""
    pools = {length: [melody for melody in melodies if len(melody.notes) == length] for length in _ladder(melodies)}
    used = Counter[int]()
    chosen = []
    for length in lengths_given(list(pools), block.start_length, outcomes):
        chosen.append(pools[length][used[length] % len(pools[length])])
        used[length] += 1
    return chosen
