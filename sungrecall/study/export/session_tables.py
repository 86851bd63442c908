"""The tables of an export that are not about single takes' scores."""

import json
from collections.abc import Iterator
from typing import Any

from sungrecall.output import Output
from sungrecall.study.blocks import BLOCK_TYPES
from sungrecall.study.blocks.base.block import Columns
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.steps import session_blocks
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session
from sungrecall.study.store.takes import changes
from sungrecall.tables.files import write_csv

WHO = {
    "participant": "The participant's ID.",
    "condition": "The condition that they were assigned to.",
    "session": "Their session, from 1.",
}
TABLES: dict[str, Columns] = {
    "sessions": {
        "study_file": ("text", "The version of the study that this session ran."),
        "seed": ("int", "The seed of the session's shuffled orders."),
        "started": ("text", "In UTC."),
        "finished": ("text", "In UTC; empty if the session is unfinished."),
        **{name: column for block_type in BLOCK_TYPES for name, column in block_type.session_columns.items()},
    },
    **{name: columns for block_type in BLOCK_TYPES for name, columns in block_type.tables.items()},
    "chains": {
        "block": ("text", "A chain block."),
        "chain": ("text", "Named after its seed. Each condition has its own, or with same_person each session."),
        "round": ("int", "From 1. A chain that is complete begins again from its seed."),
        "generation": ("int", "From 1, which heard the seed. A gap is someone who withdrew."),
        "take": ("int", "As in trials.csv."),
        "entered": ("bool", "Whether the take was passed on. Each generation has one such take at most."),
        "stimulus": ("text", "The notes that it heard, before transposition, as JSON: onset, offset and MIDI pitch."),
        "passed_on": ("text", "The notes that it passed on, likewise."),
    },
    "corrections": {
        "take": ("int", "As in trials.csv."),
        "version": ("int", "0 is what the engine heard. The highest is the one in trials.csv."),
        "change": ("text", "heard, move, split, merge, add, delete, octave or restore."),
        "changed": ("text", "When, in UTC."),
        "overall": ("float", "The overall score of this version."),
        "notes": ("text", "Its notes as JSON: onset and offset in seconds, and MIDI pitch."),
        "correctness": ("float", "The correctness of this version; empty if sungrecall 0.1 scored it."),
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
    cells: dict[str, Any] = {"study_file": f"study-{session.study}.toml", "seed": session.seed}
    cells |= {"started": session.started, "finished": session.finished}
    for block, state in session_blocks(db, plan, session):
        cells |= block.session_cells(state)
        yield from block.table_rows(state)
    yield "sessions", [cells.get(column) for column in TABLES["sessions"]]

    query = "SELECT links.*, block, target FROM takes JOIN links ON take = id WHERE session = ? ORDER BY id"
    for link in db.execute(query, [session.id]).fetchall():
        place = [link[name] for name in ("block", "chain", "round", "generation", "take")]
        yield "chains", [*place, link["notes"] is not None, link["target"], link["notes"]]

    query = "SELECT id FROM takes JOIN transcriptions ON take = id AND transcriptions.version = 1 WHERE session = ?"
    for (take,) in db.execute(query, [session.id]).fetchall():
        for each in changes(db, take):
            made = [take, each["version"], each["change"], each["at"]]
            yield "corrections", [*made, each["overall"], json.dumps(each["notes"]), each["correctness"]]
