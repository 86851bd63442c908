"""A study with everything it refers to read in, from its file or from the data folder that kept it."""

import hashlib
import json
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.limits import MB, check_file
from sungrecall.kiosk.melodies.generated import Melody
from sungrecall.kiosk.melodies.sources import block_melodies, from_home, ignored_columns
from sungrecall.kiosk.store.folder import Database
from sungrecall.kiosk.study.definition import LongNotes, Melodies, Study, SungBlock, TrialSettings
from sungrecall.kiosk.study.explanations import explain_setting, explain_syntax
from sungrecall.profiles import load_profile

BUILT_IN = ("example", "battery", "learning")


@dataclass(frozen=True, eq=False)
class StudyPlan:
    text: str
    study: Study
    melodies: dict[str, list[Melody]]
    """By block name."""
    profile: Profile
    warnings: tuple[str, ...] = ()
    """What the study's files say that has no effect."""


def find_study(name: str) -> Path:
    if name in BUILT_IN and not Path(name).is_file():
        return Path(str(files("sungrecall.configs") / "studies" / f"{name}.toml"))
    if not Path(name).exists():
        raise InputError(f"There is no study '{name}'. Give a TOML file or one of {', '.join(BUILT_IN)}.")
    return Path(name)


def read_plan(path: Path) -> StudyPlan:
    check_file(path, 1 * MB)
    try:
        text = path.read_text(encoding="utf-8-sig")
        study, home = parse_study(text), path.parent
        return StudyPlan(text, study, _read_melodies(study, home), _read_profile(study, home), _warnings(study, home))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_study(text: str) -> Study:
    try:
        return Study.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(explain_syntax(error, text)) from None
    except ValidationError as error:
        raise InputError("\n  ".join(map(explain_setting, error.errors()[:10]))) from None


def _read_melodies(study: Study, home: Path) -> dict[str, list[Melody]]:
    melodies = {}
    for number, (name, block) in enumerate(zip(study.block_names, study.blocks, strict=True), 1):
        try:
            if isinstance(block, Melodies):
                melodies[name] = block_melodies(block, home)
                longest = max(melodies[name], key=lambda melody: melody.notes[-1, 1])
                _check_time_limit(study, block, longest.name, longest.notes[-1, 1])
            elif isinstance(block, LongNotes):
                _check_time_limit(study, block, "each note", block.seconds)
        except InputError as error:
            raise InputError(f"block {number} ({block.type}), {error}") from None
    return melodies


def _warnings(study: Study, home: Path) -> tuple[str, ...]:
    return tuple(
        f"Warning: block {number} ({block.type}), {ignored}"
        for number, block in enumerate(study.blocks, 1)
        if isinstance(block, Melodies)
        for ignored in ignored_columns(block, home)
    )


def _settings_of(study: Study, block: SungBlock) -> list[TrialSettings]:
    """For each condition that is given this block."""
    return [study.settings_for(condition, block) for condition in block.conditions or [*study.conditions] or [""]]


def _check_time_limit(study: Study, block: SungBlock, longest: str, seconds: float) -> None:
    for limit in (settings.time_limit for settings in _settings_of(study, block)):
        if limit is not None and limit < seconds:
            raise InputError(f"time_limit: {limit:g} s is too short for {longest}, which lasts {seconds:.1f} s")


def _read_profile(study: Study, home: Path) -> Profile:
    try:
        return load_profile(from_home(home, study.profile) if study.profile.endswith(".toml") else study.profile)
    except (InputError, OSError) as error:
        raise InputError(f"profile: {error}") from None


def outline(plan: StudyPlan) -> list[str]:
    """The study as it was understood, a line to a block. A setting that was typed under the wrong block shows here."""
    verdict = "it can run, but see the warnings below" if plan.warnings else "no faults found"
    lines, has_range = [f"{plan.study.title}: {verdict}."], False
    for number, (name, block) in enumerate(zip(plan.study.block_names, plan.study.blocks, strict=True), 1):
        details = [] if name == block.type else [str(block.type)]
        has_range |= block.type == "range"
        if isinstance(block, SungBlock):
            details += _describe_singing(plan, name, block, has_range)
        for what in ("conditions", "sessions"):
            if only := getattr(block, what):
                details.append(f"only in {what[:-1]} {_either(only)}")
        lines.append(f"{number:3}. {name:18} {', '.join(details)}".rstrip())
    return [*lines, *plan.warnings]


def _describe_singing(plan: StudyPlan, name: str, block: SungBlock, has_range: bool) -> list[str]:
    settings = _settings_of(plan.study, block)
    details = [f"trials: {block.trials or len(plan.melodies[name])}"]
    if isinstance(block, Melodies):
        lengths = sorted({len(melody.notes) for melody in plan.melodies[name]})
        details.append(f"notes: {lengths[0]}" + (f" to {lengths[-1]}" if len(lengths) > 1 else ""))
        if not (has_range and any(each.fit_range for each in settings)):
            details.append("not transposed")
    details += [f"{what}: {_either(getattr(each, what) for each in settings)}" for what in ("attempts", "feedback")]
    return details if block.order == "fixed" else [*details, block.order]


def _either(values: Iterable[object]) -> str:
    return " or ".join(dict.fromkeys(map(str, values)))


def store_plan(db: Database, plan: StudyPlan) -> int:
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


def stored_plans(db: Database) -> dict[int, StudyPlan]:
    return {
        row["id"]: StudyPlan(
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
