"""A setting as a cell of a table spells it: in a manifest, or in a study's table of melodies."""

from contextlib import suppress
from typing import Any

from pydantic.fields import FieldInfo

from sungrecall.formats.values import parse_flag, parse_number, parse_seconds
from sungrecall.trial.settings import alternatives

CLOCK_READINGS = ("start", "end")


def from_cell(name: str, field: FieldInfo, text: str) -> Any:
    """As TOML or Python would give it. A cell that can't be read stays text, to be refused with the other values."""
    kinds = alternatives(field.annotation)
    with suppress(ValueError):
        if bool in kinds and parse_flag(text) in (0, 1):
            return bool(parse_flag(text))
        if int in kinds or float in kinds:
            number = parse_seconds(text) if name in CLOCK_READINGS else parse_number(text)
            return int(number) if int in kinds and number.is_integer() else number
    words = {_letters(word): word for word in kinds if isinstance(word, str)}
    return words.get(_letters(text), text)


def takes_any_text(field: FieldInfo) -> bool:
    return str in alternatives(field.annotation)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
