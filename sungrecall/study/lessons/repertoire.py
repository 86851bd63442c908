"""The melodies that a teacher can choose from: their own, and ours."""

import json
from itertools import count

import numpy as np

from scoring.errors import InputError
from scoring.notes import in_order
from sungrecall.formats.inline import builtin_melodies
from sungrecall.formats.limits import check_limit
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.quoting import printable
from sungrecall.report.note_names import NoteNames
from sungrecall.study.lessons.staff import typed_melody
from sungrecall.study.store.folder import Database
from sungrecall.study.store.plans import NOTATION

MOST_NOTES, LONGEST_NAME = 1000, 80


def titles(db: Database) -> dict[str, str]:
    """By name."""
    own = {name: name for (name,) in db.execute("SELECT name FROM repertoire ORDER BY name COLLATE NOCASE")}
    return own | {name: melody["title"] for name, melody in builtin_melodies().items()}


def melody_called(db: Database, name: str) -> Melody:
    if row := db.execute("SELECT notes, notation FROM repertoire WHERE name = ?", [name]).fetchone():
        return Melody(np.array(json.loads(row["notes"])), row["notation"] and NOTATION.validate_json(row["notation"]))
    if name not in builtin_melodies():
        raise InputError("That melody has been removed.")
    return typed_melody(builtin_melodies()[name]["notes"], NoteNames())


def add_melody(db: Database, wanted_name: str, melody: Melody) -> str:
    """Its name, which gets a number if other notes have it, or have been sung under it."""
    check_limit(len(melody.notes), MOST_NOTES, "notes", "The melody")
    notes, stem = in_order(melody.notes), printable(" ".join(wanted_name.split()))[:LONGEST_NAME] or "Melody"
    notes = notes - notes[0, 0] * np.array([1, 1, 0])
    for name in (stem if number == 1 else f"{stem} ({number})" for number in count(1)):
        if name in titles(db):
            if np.array_equal(melody_called(db, name).notes, notes):
                break
        elif not db.execute("SELECT 1 FROM takes WHERE melody = ?", [name]).fetchone():
            notation = melody.notation and NOTATION.dump_json(melody.notation).decode()
            db.execute("INSERT INTO repertoire VALUES (?, ?, ?)", [name, json.dumps(notes.tolist()), notation])
            break
    return name


def remove_melody(db: Database, name: str) -> None:
    """Its takes stay, each with its own copy of the notes."""
    db.execute("DELETE FROM repertoire WHERE name = ?", [name])
