"""The tables of an export that are not about single takes' scores."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from sungrecall.output import Output
from sungrecall.study.blocks import BLOCK_TYPES
from sungrecall.study.blocks.base.block import Columns
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.steps import session_blocks
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session
from sungrecall.study.store.takes import changes, headline
from sungrecall.tables.files import open_table
from sungrecall.trial.versions import Scorer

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
        "correctness": ("float", "The correctness of this version; empty if none was stored."),
    },
    "ratings": {
        "take": ("int", "As in trials.csv."),
        "rater": ("text", "Who rated it, knowing nothing of the singer or the score."),
        "rating": ("int", "Empty if they could not rate it."),
        "lowest": ("int", "The scale's lowest point, which is the worst singing."),
        "highest": ("int", "Its highest."),
        "rated": ("text", "When, in UTC."),
    },
    "earlier_scores": {
        "take": ("int", "As in trials.csv."),
        "version": ("int", "As in corrections.csv. 0 is what the engine heard."),
        "replaced": ("text", "When rescoring replaced this result, in UTC."),
        "judging": ("text", "The judging that gave it. Never pool the scores of two."),
        "correctness": ("float", "As it was then."),
        "overall": ("float", "As it was then."),
        "result": ("text", "All of it as JSON, as `score --json` printed it."),
    },
}


def dictionary_entries() -> Iterator[list[str]]:
    for table, columns in TABLES.items():
        described = {name: ("text", meaning) for name, meaning in WHO.items()} | columns
        yield from ([table, name, kind, "", "Kiosk", meaning] for name, (kind, meaning) in described.items())


def write_session_tables(db: Database, sessions: list[Session], plans: dict[int, StudyPlan], output: Output) -> None:
    with ExitStack() as files:
        tables = {name: files.enter_context(open_table(output, name, _kinds(name))) for name in TABLES}
        for session in sessions:
            for table, row in session_rows(db, session, plans[session.study]):
                tables[table]([session.label, session.condition, session.number, *row])


def _kinds(table: str) -> dict[str, str]:
    return dict.fromkeys(WHO, "text") | {name: kind for name, (kind, _) in TABLES[table].items()}


def session_rows(db: Database, session: Session, plan: StudyPlan) -> Iterator[tuple[str, list[Any]]]:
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

    query = """SELECT take, name, rating, json_extract(scale, '$.lowest'), json_extract(scale, '$.highest'), at
        FROM takes JOIN ratings ON take = takes.id JOIN raters ON raters.id = rater, rating_scale
        WHERE session = ? ORDER BY take, rater"""
    yield from (("ratings", list(row)) for row in db.execute(query, [session.id]))

    query = """SELECT take, earlier_results.version, replaced, result FROM takes JOIN earlier_results ON take = id
        WHERE session = ? ORDER BY take, earlier_results.rowid"""
    for *which, text in db.execute(query, [session.id]):
        result = json.loads(text)
        yield "earlier_scores", [*which, Scorer.of(result["provenance"]).judging, *headline(result).values(), text]
