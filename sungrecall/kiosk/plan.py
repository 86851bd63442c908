"""A study with everything it refers to read in, from its file or from the data folder that kept it."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.limits import MB, check_file
from sungrecall.kiosk import study as tables
from sungrecall.kiosk.folder import Database
from sungrecall.kiosk.melodies import Melody
from sungrecall.kiosk.melody_sources import block_melodies
from sungrecall.kiosk.study import Melodies, Study
from sungrecall.kiosk.texts import suggestion
from sungrecall.profiles import load_profile

BUILT_IN = ("example", "battery", "learning")


@dataclass(frozen=True, eq=False)
class Plan:
    text: str
    study: Study
    melodies: dict[str, list[Melody]]
    """By block name."""
    profile: Profile


def find_study(name: str) -> Path:
    if name in BUILT_IN and not Path(name).is_file():
        return Path(str(files("sungrecall.configs") / "studies" / f"{name}.toml"))
    if not Path(name).exists():
        raise InputError(f"There is no study '{name}'. Give a TOML file or one of {', '.join(BUILT_IN)}.")
    return Path(name)


def read_plan(path: Path) -> Plan:
    check_file(path, 1 * MB)
    try:
        text = path.read_text(encoding="utf-8-sig")
        study = parse_study(text)
        return Plan(text, study, _read_melodies(study, path.parent), _read_profile(study, path.parent))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_study(text: str) -> Study:
    try:
        return Study.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError("\n  ".join(_explain(dict(fault)) for fault in error.errors()[:10])) from None


def _explain(fault: dict[str, Any]) -> str:
    """Such as "block 3 (recall), attempts: Input should be a valid integer"."""
    place = list(fault["loc"])
    if place[:1] == ["blocks"] and len(place) > 1:
        place[:3] = [f"block {place[1] + 1}" + "".join(f" ({kind})" for kind in place[2:3])]
    where = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in place)
    match fault["type"]:
        case "extra_forbidden":
            known = {name for table in vars(tables).values() for name in getattr(table, "model_fields", ())}
            name = fault["loc"][-1]
            what = "this setting does not belong here" if name in known else f"no such setting{suggestion(name, known)}"
        case "missing":
            what = "this setting is needed"
        case "union_tag_not_found":
            what = "it needs a `type`"
        case "union_tag_invalid":
            what = f"`type` is {fault['ctx']['tag']!r}, but must be one of {fault['ctx']['expected_tags']}"
        case "value_error":
            what = str(fault["ctx"]["error"])
        case _:
            what = fault["msg"]
    return f"{where}: {what}" if where else what


def _read_melodies(study: Study, home: Path) -> dict[str, list[Melody]]:
    melodies = {}
    for number, (name, block) in enumerate(zip(study.block_names, study.blocks, strict=True), 1):
        if isinstance(block, Melodies):
            try:
                melodies[name] = block_melodies(block, home)
                _check_time_limit(study, block, melodies[name])
            except InputError as error:
                raise InputError(f"block {number} ({block.type}), {error}") from None
    return melodies


def _check_time_limit(study: Study, block: Melodies, melodies: list[Melody]) -> None:
    longest = max(melodies, key=lambda melody: melody.notes[-1, 1])
    for condition in block.conditions or [*study.conditions] or [""]:
        limit, seconds = study.settings_for(condition, block).time_limit, longest.notes[-1, 1]
        if limit is not None and limit < seconds:
            raise InputError(f"time_limit: {limit:g} s is too short for {longest.name}, which lasts {seconds:.1f} s")


def _read_profile(study: Study, home: Path) -> Profile:
    try:
        return load_profile(home / study.profile if study.profile.endswith(".toml") else study.profile)
    except (InputError, OSError) as error:
        raise InputError(f"profile: {error}") from None


def outline(plan: Plan) -> list[str]:
    """The study as it was understood, a line to a block."""
    lines = [f"{plan.study.title}: no faults found."]
    for number, (name, block) in enumerate(zip(plan.study.block_names, plan.study.blocks, strict=True), 1):
        details = [] if name == block.type else [str(block.type)]
        if isinstance(block, Melodies):
            lengths = sorted({len(melody.notes) for melody in plan.melodies[name]})
            notes = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
            details += [f"trials: {block.trials or len(plan.melodies[name])}", f"{notes} notes", f"{block.order} order"]
        details += [f"only in {what} {only}" for what in ("conditions", "sessions") if (only := getattr(block, what))]
        lines.append(f"{number:3}. {name:20} {', '.join(details)}".rstrip())
    return lines


def store_plan(db: Database, plan: Plan) -> int:
    """Keep this version of the study, and give its number. Sessions that began under another finish under that."""
    for (title,) in db.execute("SELECT title FROM studies WHERE id IN (SELECT study FROM sessions)"):
        if title != plan.study.title:
            raise InputError(f"This data folder belongs to the study titled {title!r}. Choose another with --data.")
    for (condition,) in db.execute("SELECT DISTINCT condition FROM participants"):
        if condition not in (plan.study.conditions or [None]):
            group = f"in the condition {condition!r}, which the study now lacks" if condition else "with no condition"
            raise InputError(f"conditions: this data folder has participants {group}. Choose another with --data.")
    melodies = {
        block: [{"name": melody.name, "notes": melody.notes.tolist()} for melody in pool]
        for block, pool in plan.melodies.items()
    }
    parts = [plan.study.title, plan.text, json.dumps(melodies), plan.profile.model_dump_json()]
    digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
    db.execute("INSERT OR IGNORE INTO studies VALUES (NULL, ?, ?, ?, ?, ?)", [digest, *parts])
    return int(db.execute("SELECT id FROM studies WHERE sha256 = ?", [digest]).fetchone()[0])


def stored_plans(db: Database) -> dict[int, Plan]:
    return {
        row["id"]: Plan(
            row["text"],
            parse_study(row["text"]),
            {
                block: [Melody(melody["name"], np.array(melody["notes"])) for melody in pool]
                for block, pool in json.loads(row["melodies"]).items()
            },
            Profile.model_validate_json(row["profile"]),
        )
        for row in db.execute("SELECT * FROM studies").fetchall()
    }
