"""Every text that a participant sees, and the check on a study's replacements."""

import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.resources import files
from typing import Annotated

from pydantic import AfterValidator

TEXTS_FILE = (files(__package__) / "texts.toml").read_text(encoding="utf-8")
DEFAULT_TEXTS: dict[str, str] = tomllib.loads(TEXTS_FILE)
BLANK = re.compile(r"\{(\w+)\}")


class Refusal(Exception):
    """Something to tell the participant, as the name of a text."""


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.lower(), list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""


def _check(texts: dict[str, str]) -> dict[str, str]:
    for name, text in texts.items():
        if name not in DEFAULT_TEXTS:
            raise ValueError(f"there is no text called `{name}`{suggestion(name, DEFAULT_TEXTS)}")
        offered = BLANK.findall(DEFAULT_TEXTS[name])
        for blank in BLANK.findall(text):
            if blank not in offered:
                choice = ", ".join(f"{{{word}}}" for word in offered) or "no blanks"
                raise ValueError(f"`{name}` can't fill in {{{blank}}}; it has {choice}")
    return texts


Texts = Annotated[dict[str, str], AfterValidator(_check)]
