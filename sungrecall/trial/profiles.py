"""Scoring profiles: the three that ship, and users' own TOML files."""

import difflib
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.limits import MB, check_file

BUILT_IN = ("standard", "vignette", "musicassessr")


def load_profile(profile: str | Path | Profile = "standard", **settings: Any) -> Profile:
    """A built-in profile by name, or a TOML file, with any settings changed. A setting of None is left as it is.

    >>> import sungrecall
    >>> sungrecall.load_profile("standard", matching="first-match", onset_tolerance=0.1).onset_tolerance
    0.1
    """
    if isinstance(profile, Profile):
        base = profile
    elif isinstance(profile, str) and profile.strip().lower() in BUILT_IN:
        base = _built_in(profile.strip().lower())
    else:
        base = _read(Path(profile))
    changes = {name: value for name, value in settings.items() if value is not None}
    return _validate(base.model_dump() | changes, "The settings") if changes else base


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
    base = str(settings.pop("extends", "standard")).lower()
    if base not in BUILT_IN:
        raise InputError(f"{path}: extends must be one of {', '.join(BUILT_IN)}.")
    return _validate(_built_in(base).model_dump() | {"name": path.name} | settings, path)


def _validate(settings: dict[str, Any], source: object) -> Profile:
    try:
        return Profile.model_validate(settings)
    except ValidationError as error:
        invalid = error.errors()[0]
        name = ".".join(map(str, invalid["loc"]))
        if invalid["type"] != "extra_forbidden":
            raise InputError(f"{source}: {name}: {invalid['msg']}.") from None
        similar = difflib.get_close_matches(name.lower(), Profile.model_fields, n=1)
        hint = f" Did you mean {similar[0]}?" if similar else ""
        raise InputError(f"{source}: there is no setting called {name}.{hint}") from None
