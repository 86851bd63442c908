"""What is wrong with a study file, in words for someone who has never written TOML."""

import json
import re
from collections.abc import Mapping
from typing import Any

from sungrecall.messages import did_you_mean
from sungrecall.study.file.definition import Study
from sungrecall.study.setting_types import TomlTable
from sungrecall.trial.settings import SETTINGS, nearest_setting

SYNTAX_HINTS = {
    r"=\s*\[?\s*[“”„‘’«]": 'Use straight quotes ("), which a word processor turns into curly ones.',
    r'^[^"]*\u00a0': "It has a no-break space, as text copied from a web page can. Type its spaces again.",
    r'"[^"]*\\[^"]': "Write a path with / in place of \\.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true or false in small letters.",
    r"=\s*\d+,\d": "Write decimals with a point, and a list in [brackets].",
    r'=\s*"[^"]+$': 'Close the quotes. Text of several lines goes between """ and """.',
    r"=\s*\{[^}]*$": "All that is between { and } must be on one line.",
    r"=\s*(?!true|false)[^\W\d]": 'Put text in "quotes".',
}
AT_THE_TOP = "The study's own settings go at the top, before the first line in [brackets]"
ONE_TABLE_OF_TEXTS = (
    "A study has one [texts] table, and this one has texts at line {first} already. Move each of those into the table "
    "at line {second}, in the place of the text with the same name. Then delete any [texts] heading that is left empty."
)
FIRST_TEXTS = re.compile(r"""[\s\[]*["']?texts\b""")


def explain_syntax(error: Exception, text: str) -> str:
    """TOML's parser names only a place, so show the line and its likely cause."""
    place = re.search(r"at line (\d+)|at end of document", str(error))
    if not place:
        return f"not valid TOML: {error}"
    line = text.split("\n")[int(place[1]) - 1] if place[1] else text.rpartition("\n")[2]
    hints = [hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, line[:200])]
    if re.match("Cannot (overwrite|declare)", str(error)):
        hints = ["This is set twice. Keep one, or if it begins a block, write [[blocks]]."]
    if str(error).startswith("Cannot declare ('texts',)") and place[1]:
        first = next((number for number, each in enumerate(text.split("\n"), 1) if FIRST_TEXTS.match(each)), 1)
        hints = [ONE_TABLE_OF_TEXTS.format(first=first, second=place[1])]
    return "\n  ".join(filter(None, [f"not valid TOML: {error}", line.strip()[:200], *hints[:1]]))


def explain_setting(invalid: Mapping[str, Any]) -> str:
    """Such as "block 3 (recall), attempts: should be a valid integer, not 2.5"."""
    place = list(invalid["loc"])
    if place[:1] == ["blocks"] and len(place) > 1:
        place[:3] = [f"block {place[1] + 1}" + "".join(f" ({kind})" for kind in place[2:3])]
    where = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in place)
    return f"{where}: {_what(invalid)}" if where else _what(invalid)


def _what(invalid: Mapping[str, Any]) -> str:
    name = invalid["loc"][-1] if invalid["loc"] else ""
    match invalid["type"]:
        case "extra_forbidden" if name in Study.model_fields:
            return f"this setting does not belong here. {AT_THE_TOP}"
        case "extra_forbidden":
            known = _setting_names(TomlTable)
            if name in known or name in SETTINGS:
                return "this setting does not belong here"
            return f"no such setting.{did_you_mean(name, known) or did_you_mean(nearest_setting(name) or '', known)}"
        case "string_type" if "texts" in invalid["loc"] and name in Study.model_fields:
            return f"this is not a text. {AT_THE_TOP}"
        case "list_type" if isinstance(invalid["input"], dict) and name in ("blocks", "questions"):
            return f"begin each with [[{'blocks' if name == 'blocks' else 'blocks.questions'}]], in double brackets"
        case "list_type" if name == "sessions":
            return f"list the sessions that have this block, such as [2]. {AT_THE_TOP}"
        case "missing":
            return "this setting is needed"
        case "union_tag_not_found":
            return "it needs a `type`"
        case "union_tag_invalid":
            return f"`type` is {invalid['ctx']['tag']!r}, but must be one of {invalid['ctx']['expected_tags']}"
        case "value_error":
            return str(invalid["ctx"]["error"])
    given = invalid["input"]
    what = str(invalid["msg"]).removeprefix("Input ")
    if invalid["type"] in ("int_type", "float_type", "bool_type") and isinstance(given, str):
        what += ", without quotes"
    return f"{what}, not {json.dumps(given, ensure_ascii=False)[:60]}" if isinstance(given, str | int | float) else what


def _setting_names(table: type[TomlTable]) -> set[str]:
    """Of this table and of every kind that is built on it."""
    return set(table.model_fields).union(*map(_setting_names, table.__subclasses__()))
