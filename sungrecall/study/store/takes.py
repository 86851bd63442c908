"""Takes and their transcriptions in the database."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.notes import Notes
from sungrecall.formats import transcriptions
from sungrecall.formats.notation.written import Notation
from sungrecall.study.blocks.base.block import FirstAttempt, TrialPosition
from sungrecall.study.blocks.base.sung import trial_item
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store.folder import Database, now
from sungrecall.study.store.plans import NOTATION
from sungrecall.study.store.sessions import add_fault
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.result import Result
from sungrecall.trial.saved import Saved, as_saved, upgraded
from sungrecall.trial.trial import Trial, checked_trial
from sungrecall.trial.versions import Scorer

Status = Literal["recording", "done", "spoiled"]


@dataclass(frozen=True, eq=False)
class StoredTake:
    id: int
    session: int
    block: str
    trial: int
    attempt: int
    melody: str
    target: Notes
    conditions: Saved
    """As in the JSON beside its recording."""
    started: str
    status: Status
    success: int | None
    version: int | None
    overall: float | None
    flags: str
    notation: Notation | None
    """Its own, if no study holds it."""

    def declared(self, plan: StudyPlan, later: Saved | None = None) -> Trial:
        """Its trial, under its version of the study. `later` is what was saved once the recording had begun."""
        kept_apart = {
            "target": self.target,
            "profile": plan.profile,
            "notation": self.notation or plan.notation(self.block, self.melody),
        }
        return checked_trial((later or self.conditions) | kept_apart)


def begin_take(db: Database, session: int, block: str, place: TrialPosition, trial: Trial) -> int:
    target = json.dumps(trial.target.tolist())
    added = db.execute(
        """INSERT INTO takes (session, block, trial, attempt, melody, target, conditions, started, status)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'recording') RETURNING id""",
        [session, block, place.number, place.attempt, place.melody.name, target, _conditions(trial), now()],
    )
    return int(added.fetchone()[0])


def keep_notation(db: Database, take: int, notation: Notation | None) -> None:
    if notation:
        db.execute("INSERT INTO notations VALUES (?, ?)", [take, NOTATION.dump_json(notation).decode()])


def _conditions(trial: Trial) -> str:
    """The target has a column of its own, and the profile is the study's."""
    return json.dumps({name: value for name, value in as_saved(trial).items() if name not in ("target", "profile")})


def end_take(db: Database, take: int, result: Result | None, success: bool = False) -> Status:
    """With no result nothing was recorded. The row still stays, because the melody may have been heard."""
    faults = technical_faults(result.flags) if result else ["aborted"]
    status: Status = "spoiled" if faults else "done"
    session, block, trial, attempt = db.execute(
        "UPDATE takes SET status = ?, success = ?, flags = ? WHERE id = ? RETURNING session, block, trial, attempt",
        [status, None if faults else success, " ".join(faults), take],
    ).fetchone()
    if faults:
        add_fault(db, session, block, trial_item(trial, attempt), faults[0])
    if result:
        db.execute("UPDATE takes SET conditions = ? WHERE id = ?", [_conditions(result.trial), take])
        use_transcription(db, take, add_transcription(db, take, "heard", result))
    return status


def get_take(db: Database, take: int) -> StoredTake | None:
    row = db.execute(
        "SELECT takes.*, notation FROM takes LEFT JOIN notations ON take = id WHERE id = ?", [take]
    ).fetchone()
    if row is None:
        return None
    values = dict(row)
    values.update(target=np.array(json.loads(row["target"])), conditions=upgraded(json.loads(row["conditions"])))
    values["notation"] = row["notation"] and NOTATION.validate_json(row["notation"])
    return StoredTake(**values)


def successes(db: Database, session: int) -> dict[str, dict[tuple[int, int], bool]]:
    """Whether each finished take was a success, by its block's name, and then by its trial and attempt."""
    found: dict[str, dict[tuple[int, int], bool]] = {}
    query = "SELECT block, trial, attempt, success FROM takes WHERE session = ? AND status = 'done'"
    for block, trial, attempt, success in db.execute(query, [session]):
        found.setdefault(block, {})[trial, attempt] = bool(success)
    return found


def first_attempts(db: Database, session: int, block: str) -> dict[int, FirstAttempt]:
    query = """SELECT id, trial, melody, version FROM takes
        WHERE session = ? AND block = ? AND attempt = 1 AND status = 'done' ORDER BY trial"""
    found = {}
    for take, trial, melody, version in db.execute(query, [session, block]).fetchall():
        at_the_time, in_use = results_so_far(db, take, 0)[0], results_so_far(db, take, version)
        by_judging = {Scorer.of(result["provenance"]).judging: _for_ability(result) for result in in_use}
        found[trial] = FirstAttempt(melody, _for_ability(at_the_time), by_judging)
    return found


def _for_ability(result: dict[str, Any]) -> float | None:
    """Where only the stretch that was attempted is scored, stopping early must still cost."""
    score, is_partial = result["correctness"], result["provenance"]["settings"].get("allow_partial")
    return None if score is None else float(score * (result["attempted"] if is_partial else 1))


def results_so_far(db: Database, take: int, version: int) -> list[dict[str, Any]]:
    """Of one version of its notes: those that rescoring replaced, oldest first, and then the present one."""
    rows = db.execute(
        "SELECT result FROM earlier_results WHERE take = ? AND version = ? ORDER BY rowid", [take, version]
    )
    return [*(json.loads(result) for (result,) in rows), stored_result(db, take, version)]


def add_transcription(db: Database, take: int, change: str, result: Result) -> int:
    version = _next_version(db, take)
    described, contour = transcriptions.encode(result.heard)
    row = [take, version, change, now(), described, json.dumps(result.to_dict()), contour if version == 0 else None]
    db.execute("INSERT INTO transcriptions VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    return version


def repeat_transcription(db: Database, take: int, change: str, earlier: int) -> int:
    """Add a version with the notes and the result of an earlier one."""
    version = _next_version(db, take)
    copied = "SELECT take, ?, ?, ?, heard, result, NULL FROM transcriptions WHERE take = ? AND version = ?"
    db.execute(f"INSERT INTO transcriptions {copied}", [version, change, now(), take, earlier])
    return version


def newest_version(db: Database, take: int) -> int:
    """The last in its history. `takes.version` differs once the engine's own notes have been restored."""
    return _next_version(db, take) - 1


def _next_version(db: Database, take: int) -> int:
    return int(db.execute("SELECT count(*) FROM transcriptions WHERE take = ?", [take]).fetchone()[0])


def use_transcription(db: Database, take: int, version: int) -> None:
    scores = stored_result(db, take, version)
    row = [version, scores["overall"], " ".join(scores["flags"]), take]
    db.execute("UPDATE takes SET version = ?, overall = ?, flags = ? WHERE id = ?", row)


def stored_result(db: Database, take: int, version: int) -> dict[str, Any]:
    query = "SELECT result FROM transcriptions WHERE take = ? AND version = ?"
    return dict(json.loads(db.execute(query, [take, version]).fetchone()[0]))


def stored_transcription(db: Database, take: int, version: int) -> Transcription:
    query = "SELECT heard, contour FROM transcriptions WHERE take = ? AND version = ?"
    return transcriptions.decode(*db.execute(query, [take, version]).fetchone())


def headline(stored: dict[str, Any]) -> dict[str, float | None]:
    """A data folder of schema 1 has no `correctness` until it is rescored."""
    return {"correctness": stored.get("correctness"), "overall": stored["overall"]}


def changes(db: Database, take: int) -> list[dict[str, Any]]:
    """Every version of the take's notes, the engine's first."""
    query = "SELECT version, change, at, heard, result FROM transcriptions WHERE take = ? ORDER BY version"
    return [
        {"version": version, "change": change, "at": at, "notes": json.loads(heard)["notes"]}
        | headline(json.loads(result))
        for version, change, at, heard, result in db.execute(query, [take])
    ]
