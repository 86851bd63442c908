"""A study with everything it refers to read in: its melodies and its profile."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.limits import MB, check_file
from sungrecall.formats.notation.written import Notation
from sungrecall.messages import first_few
from sungrecall.study.blocks.base.melodies import MelodyBlock
from sungrecall.study.file.definition import Study
from sungrecall.study.file.explanations import explain_setting, explain_syntax
from sungrecall.study.file.recordings import StudyRecording, find_recordings
from sungrecall.study.melodies.entries import from_home
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.texts import Wording
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.settings import NO_DISTRACTOR

BUILT_IN = ("example", "battery", "learning", "accuracy", "delay", "chain")
NAMED_TEXTS = 3


@dataclass(frozen=True, eq=False)
class StudyPlan:
    text: str
    study: Study
    melodies: dict[str, list[StudyMelody]]
    """By block name."""
    profile: Profile
    recordings: dict[str, StudyRecording] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    """What the study's files say that is unlikely to be meant."""

    def notation(self, block: str, melody: str) -> Notation | None:
        return next((each.notation for each in self.melodies.get(block, []) if each.name == melody), None)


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
        melodies, profile = _read_melodies(study, home), _read_profile(study, home)
        recordings = find_recordings(study, [melody for pool in melodies.values() for melody in pool], home)
        return StudyPlan(text, study, melodies, profile, recordings, _warnings(study, melodies, home))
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


def _read_melodies(study: Study, home: Path) -> dict[str, list[StudyMelody]]:
    melodies = {}
    for number, (name, block) in enumerate(zip(study.block_names, study.blocks, strict=True), 1):
        try:
            if found := block.read_melodies(home, study.settings_in_each_condition(block)):
                melodies[name] = found
        except InputError as error:
            raise InputError(f"block {number} ({block.type}), {error}") from None
    return melodies


def _warnings(study: Study, melodies: dict[str, list[StudyMelody]], home: Path) -> tuple[str, ...]:
    found = []
    for number, (name, block) in enumerate(zip(study.block_names, study.blocks, strict=True), 1):
        own = [warning for melody in melodies.get(name, []) for warning in melody.warnings]
        settings = study.settings_in_each_condition(block)
        played = [melody.own(each) for melody in melodies.get(name, []) for each in settings]
        if any(each.distractor != NO_DISTRACTOR for each in played) and not any(each.delay for each in played):
            own.append("distractor: it is never played, as there is no `delay` to fill.")
        found += [f"block {number} ({block.type}), {warning}" for warning in [*block.warnings(home), *own]]
    if unsaid := _feedback_left_unsaid(study):
        found.append(
            f"texts: `score` is replaced but not {first_few([f'`{name}`' for name in unsaid], NAMED_TEXTS)}, "
            'so the feedback leaves those out. Translate them from `kiosk --texts`, or set them to "".'
        )
    if english := Wording(study.texts, study.language).left_in_english:
        found.append(
            f"texts: `continue` is replaced but not {first_few([f'`{name}`' for name in english], NAMED_TEXTS)}, "
            "so those are shown in English. Translate them from `kiosk --texts`."
        )
    return tuple(f"Warning: {warning}" for warning in found)


def _feedback_left_unsaid(study: Study) -> list[str]:
    blocks = (block for block in study.blocks if isinstance(block, MelodyBlock))
    shown = (each for block in blocks for each in study.settings_in_each_condition(block) if each.feedback != "none")
    return list(
        dict.fromkeys(name for settings in shown for name in Wording(settings.texts, study.language).left_unsaid)
    )


def _read_profile(study: Study, home: Path) -> Profile:
    try:
        return load_profile(from_home(home, study.profile) if study.profile.endswith(".toml") else study.profile)
    except (InputError, OSError) as error:
        raise InputError(f"profile: {error}") from None
