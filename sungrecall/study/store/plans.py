"""Each version of the study that was run, with the melodies and the profile that it referred to."""

import hashlib
import json
import tomllib
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import tomli_w
from pydantic import TypeAdapter

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.analysis.model.adaptive import ItemParameters
from sungrecall.formats.notation.written import Notation
from sungrecall.study.file.definition import Collection, Study
from sungrecall.study.file.plan import StudyPlan, parse_study
from sungrecall.study.file.recordings import StudyRecording
from sungrecall.study.melodies.melody import StudyMelody, Version
from sungrecall.study.store.folder import Database, DataFolder
from sungrecall.trial.profiles import with_todays_calibration

LONGEST_TITLE = 200
NOTATION = TypeAdapter(Notation)
"""Its tuples are stored as lists, so a field may only be added to one at the end, with a default."""


def store_plan(db: Database, folder: DataFolder, plan: StudyPlan) -> int:
    """Keep this version of the study, and give its number. Sessions that began under another finish under that."""
    for (title,) in db.execute("SELECT title FROM studies WHERE id IN (SELECT study FROM sessions)"):
        if title != plan.study.title:
            raise InputError(f"This data folder belongs to the study titled {title!r}. Choose another with --data.")
    query = """SELECT DISTINCT condition, text FROM participants JOIN sessions ON participant = participants.id
        JOIN studies ON studies.id = study"""
    for condition, text in db.execute(query) if plan.study.blocks else ():
        if condition not in (plan.study.conditions or [None]) and _stored_study(text).blocks:
            group = f"in the condition {condition!r}, which the study now lacks" if condition else "with no condition"
            raise InputError(f"conditions: this data folder has participants {group}. Choose another with --data.")
    # Notation bears on nothing that is heard or scored, so a change to it alone makes no new version.
    as_heard = {block: [replace(each, notation=None) for each in pool] for block, pool in plan.melodies.items()}
    parts = [plan.study.title, plan.text, _as_json(as_heard), plan.profile.model_dump_json()]
    copies = [recording.copy for recording in plan.recordings.values()]
    digest = hashlib.sha256(json.dumps([*parts, *copies]).encode()).hexdigest()
    db.execute("INSERT OR IGNORE INTO studies VALUES (NULL, ?, ?, ?, ?, ?)", [digest, *parts])
    db.execute("UPDATE studies SET melodies = ? WHERE sha256 = ?", [_as_json(plan.melodies), digest])
    number = int(db.execute("SELECT id FROM studies WHERE sha256 = ?", [digest]).fetchone()[0])
    for path, recording in plan.recordings.items():
        if recording.original:
            folder.keep_stimulus(recording.copy, recording.original)
        db.execute("INSERT OR IGNORE INTO recordings VALUES (?, ?, ?)", [number, path, recording.copy])
    return number


def store_collection(db: Database, folder: DataFolder, profile: Profile) -> int:
    """A version with no blocks, under the title of any study that the folder has."""
    latest = db.execute(
        "SELECT title FROM studies ORDER BY id IN (SELECT study FROM sessions) DESC, id DESC"
    ).fetchone()
    title = latest["title"] if latest else folder.path.resolve().name[:LONGEST_TITLE] or "Takes"
    return store_plan(db, folder, StudyPlan(tomli_w.dumps({"title": title}), Collection(title=title), {}, profile))


def stored_plans(db: Database) -> dict[int, StudyPlan]:
    return {
        row["id"]: StudyPlan(
            row["text"],
            _stored_study(row["text"]),
            {block: list(map(_restored, pool)) for block, pool in json.loads(row["melodies"]).items()},
            with_todays_calibration(Profile.model_validate_json(row["profile"])),
            _recordings(db, row["id"]),
        )
        for row in db.execute("SELECT * FROM studies").fetchall()
    }


class ServedPlans(dict[int, StudyPlan]):
    """For a server, beside which an import may add a version."""

    def __init__(self, folder: DataFolder, db: Database) -> None:
        super().__init__(stored_plans(db))
        self._folder = folder

    def __missing__(self, number: int) -> StudyPlan:
        with self._folder.reading() as db:
            self[number] = stored_plans(db)[number]
        return self[number]


def _stored_study(text: str) -> Study:
    said = tomllib.loads(text)
    return parse_study(text) if "blocks" in said else Collection(**said)


def _recordings(db: Database, study: int) -> dict[str, StudyRecording]:
    rows = db.execute("SELECT path, copy FROM recordings WHERE study = ?", [study])
    return {path: StudyRecording(copy) for path, copy in rows}


def _as_json(melodies: dict[str, list[StudyMelody]]) -> str:
    return json.dumps({block: list(map(_stored, pool)) for block, pool in melodies.items()})


def _stored(melody: StudyMelody) -> dict[str, Any]:
    """With only what it has, so that a study keeps its version when a release adds something here."""
    more = {
        "calibration": melody.calibration and asdict(melody.calibration),
        "notation": melody.notation and NOTATION.dump_python(melody.notation),
        "settings": melody.settings,
        "words": melody.words,
        "versions": [asdict(version) | {"notes": version.notes.tolist()} for version in melody.versions],
    }
    return {"name": melody.name, "notes": melody.notes.tolist(), **{name: more[name] for name in more if more[name]}}


def _restored(stored: dict[str, Any]) -> StudyMelody:
    calibration = ItemParameters(**stored["calibration"]) if "calibration" in stored else None
    notation = NOTATION.validate_python(stored["notation"]) if "notation" in stored else None
    versions = tuple(Version(**each | {"notes": np.array(each["notes"])}) for each in stored.get("versions", []))
    own = stored.get("settings", {}), stored.get("words", {})
    return StudyMelody(stored["name"], np.array(stored["notes"]), calibration, notation, *own, versions)
