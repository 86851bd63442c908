"""The tables of an export that are not about single takes' scores."""

import json
from collections.abc import Iterator
from typing import Any

from sungrecall.kiosk.steps import read_history, session_spans
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.store.sessions import Session
from sungrecall.kiosk.store.takes import changes
from sungrecall.kiosk.study.plan import StudyPlan
from sungrecall.output import Output
from sungrecall.tables.files import write_csv

WHO = {
    "participant": "The participant's ID.",
    "condition": "The condition that they were assigned to.",
    "session": "Their session, from 1.",
}
TABLES: dict[str, dict[str, tuple[str, str]]] = {
    "sessions": {
        "study_file": ("text", "The version of the study that this session ran."),
        "seed": ("int", "The seed of the session's shuffled orders."),
        "started": ("text", "In UTC."),
        "finished": ("text", "In UTC; empty if the session is unfinished."),
        "consented": ("bool", "True if they agreed in this session; empty if they were not asked."),
        "snr_db": ("float", "Signal-to-noise ratio in the last microphone check passed; empty if none was."),
        "range_low": ("float", "The low note of range finding, in MIDI pitch; empty if not found in this session."),
        "range_high": ("float", "The high note."),
    },
    "answers": {
        "question": ("text", "The question's name."),
        "answer": ("text", "Empty if an optional question was skipped."),
    },
    "spans": {
        "block": ("text", "An adaptive block that was sung to its end."),
        "span": ("float", "The melody length, in notes, that is recalled half of the time."),
        "span_kind": ("text", "estimate, or at_least or at_most where the trials only bound it."),
    },
    "corrections": {
        "take": ("int", "As in trials.csv."),
        "version": ("int", "0 is what the engine heard. The highest is the one in trials.csv."),
        "change": ("text", "heard, move, split, merge, add, delete, octave or restore."),
        "changed": ("text", "When, in UTC."),
        "overall": ("float", "The overall score of this version."),
        "notes": ("text", "Its notes as JSON: onset and offset in seconds, and MIDI pitch."),
    },
}


def dictionary_entries() -> Iterator[list[str]]:
    for table, columns in TABLES.items():
        described = {name: ("text", meaning) for name, meaning in WHO.items()} | columns
        yield from ([table, name, kind, "", "Kiosk", meaning] for name, (kind, meaning) in described.items())


def write_session_tables(db: Database, sessions: list[Session], plans: dict[int, StudyPlan], output: Output) -> None:
    rows: dict[str, list[list[Any]]] = {name: [] for name in TABLES}
    for session in sessions:
        for table, row in _rows(db, session, plans[session.study]):
            rows[table].append([session.label, session.condition, session.number, *row])
    for table, columns in TABLES.items():
        with output.open(f"{table}.csv") as file:
            write_csv(file, [*WHO, *columns], rows[table])


def _rows(db: Database, session: Session, plan: StudyPlan) -> Iterator[tuple[str, list[Any]]]:
    history = read_history(db, session)
    given = {item: value for (_, item), value in history.responses.items() if value is not None}
    found = given.get("range", {})
    yield (
        "sessions",
        [
            *(f"study-{session.study}.toml", session.seed, session.started, session.finished, given.get("consent")),
            *(given.get("microphone_check", {}).get("snr_db"), found.get("low"), found.get("high")),
        ],
    )
    for (_, item), value in history.responses.items():
        if item.startswith("answer:"):
            yield "answers", [item.removeprefix("answer:"), value]
    for block, span in session_spans(plan, session, history).items():
        yield "spans", [block, span.notes, span.kind]
    query = "SELECT id FROM takes JOIN transcriptions ON take = id AND transcriptions.version = 1 WHERE session = ?"
    for (take,) in db.execute(query, [session.id]).fetchall():
        for each in changes(db, take):
            yield (
                "corrections",
                [take, each["version"], each["change"], each["at"], each["overall"], json.dumps(each["notes"])],
            )
