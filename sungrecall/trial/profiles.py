"""Scoring profiles: the three that ship, and users' own TOML files."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.limits import MB, check_file
from sungrecall.messages import did_you_mean

BUILT_IN = ("standard", "vignette", "musicassessr")


def load_profile(profile: str | Path | Profile | Mapping[str, Any] = "standard", **settings: Any) -> Profile:
    """A built-in profile by name, or a TOML file, with any settings changed. A setting of None is left as it is.

    >>> import sungrecall
    >>> sungrecall.load_profile("standard", matching="first-match", onset_tolerance=0.1).onset_tolerance
    0.1
    """
    if isinstance(profile, Profile):
        base = profile
    elif isinstance(profile, Mapping):
        base = _extended(dict(profile), "The saved profile")
    elif isinstance(profile, str) and profile.strip().lower() in BUILT_IN:
        base = _built_in(profile.strip().lower())
    else:
        base = _read(Path(profile))
    changes = {name: value for name, value in settings.items() if value is not None}
    return _validate(base.model_dump() | changes, "The settings") if changes else base


def profile_as_saved(profile: Profile) -> str | dict[str, Any]:
    """A built-in one's name, or else how it differs from the standard, so that a saved take needs no other file."""
    if profile.name in BUILT_IN and profile == _built_in(profile.name):
        return profile.name
    standard = _built_in("standard").model_dump(mode="json")
    return {name: value for name, value in profile.model_dump(mode="json").items() if value != standard[name]}


def with_todays_calibration(stored: Profile) -> Profile:
    """A copy of the calibration that shipped then gives way to the one that ships now. A user's own stays."""
    shipped = _built_in("standard").calibration
    is_ours = stored.calibration.source == shipped.source
    return stored.model_copy(update={"calibration": shipped}) if is_ours else stored


@cache
def _built_in(name: str) -> Profile:
    settings: dict[str, Any] = {"name": name}
    for resource in ("calibration.toml", "profiles/standard.toml", f"profiles/{name}.toml"):
        settings |= tomllib.loads(files("sungrecall.configs").joinpath(resource).read_text(encoding="utf-8"))
    return _validate(settings, name)


def _read(path: Path) -> Profile:
    if not path.suffix and not path.exists():
        raise InputError(f"There is no profile '{path}'. Give a TOML file or one of {', '.join(BUILT_IN)}.")
    check_file(path, 1 * MB)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a profile.") from None
    return _extended({"name": path.name} | settings, path)


def _extended(settings: dict[str, Any], source: object) -> Profile:
    base = str(settings.pop("extends", "standard")).lower()
    if base not in BUILT_IN:
        raise InputError(f"{source}: extends must be one of {', '.join(BUILT_IN)}.")
    return _validate(_built_in(base).model_dump() | settings, source)


def _validate(settings: dict[str, Any], source: object) -> Profile:
    try:
        return Profile.model_validate(settings)
    except ValidationError as error:
        invalid = error.errors()[0]
        name = ".".join(map(str, invalid["loc"]))
        if invalid["type"] != "extra_forbidden":
            raise InputError(f"{source}: {name}: {invalid['msg']}.") from None
        hint = did_you_mean(name, Profile.model_fields)
        raise InputError(f"{source}: there is no setting called {name}.{hint}") from None
