"""The list of takes, sorted and filtered by any column."""

import json
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from scoring.errors import InputError
from sungrecall.formats.values import parse_number
from sungrecall.study.store.folder import Database
from sungrecall.study.store.review import FLAGGED, NEEDS_A_LOOK

OWN = "own:"
"""Before the name of a column that came with an imported manifest."""
MOST_OWN_COLUMNS = 30
COLUMNS = {
    "id": "takes.id",
    "label": "label",
    "condition": "coalesce(json_extract(columns, '$.condition'), condition)",
    "session": "coalesce(json_extract(columns, '$.session'), number)",
    **{name: name for name in ("block", "trial", "attempt", "melody", "overall")},
    "correctness": """(SELECT json_extract(result, '$.correctness') FROM transcriptions INDEXED BY correctness_of_takes
        WHERE transcriptions.take = takes.id AND transcriptions.version = takes.version)""",
    "marks": """trim(iif(status = 'done', '', status) || iif(version > 0, ' corrected', '')
        || iif(exclusion != '', ' excluded', '') || iif(json_extract(columns, '$.doubt') != '', ' doubtful cut', '')
        || ' ' || replace(flags, 'outside_calibration', ''))""",
    "remarks": "trim(exclusion || ' ' || comment)",
    "started": "datetime(takes.started, 'localtime')",
    "checked": "iif(checks.take IS NULL, 'no', 'yes')",
}
EVERY_TAKE = """takes JOIN sessions ON sessions.id = session JOIN participants ON participants.id = participant
    LEFT JOIN imports ON imports.take = takes.id LEFT JOIN remarks ON remarks.take = takes.id
    LEFT JOIN checks ON checks.take = takes.id"""
COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}
SHOWN_DECIMALS = 2


@dataclass(frozen=True)
class Wanted:
    participant: int | None = None
    flagged: bool = False
    """Those still to be checked, unless it is `with_checked`."""
    with_checked: bool = False
    sort: str = "-id"
    """A column, after a minus sign for the greatest first."""
    filters: Mapping[str, str] = field(default_factory=dict)


def take_numbers(db: Database, wanted: Wanted) -> list[int]:
    """Takes with nothing in the sorted column come last."""
    sorted_by = wanted.sort.removeprefix("-")
    names = [sorted_by, *wanted.filters]
    if unknown := [name for name in names if name not in COLUMNS and not name.startswith(OWN)]:
        raise InputError(f"The list has no column {unknown[0]}.")
    query = f"""SELECT takes.id, {", ".join(COLUMNS.get(name, "columns") for name in names)} FROM {EVERY_TAKE}
        WHERE participant = ifnull(?, participant) AND (NOT ? OR {FLAGGED if wanted.with_checked else NEEDS_A_LOOK})
        ORDER BY takes.id"""
    tests, values = list(map(_test, wanted.filters.values())), {}
    for number, *stored in db.execute(query, [wanted.participant, wanted.flagged]):
        value, *filtered = map(_cell, names, stored)
        if all(test(cell) for test, cell in zip(tests, filtered, strict=True)):
            values[number] = value
    filled = [number for number, value in values.items() if value != ""]
    filled.sort(key=lambda number: _natural(values[number]), reverse=wanted.sort.startswith("-"))
    return filled + [number for number, value in values.items() if value == ""]


def own_columns(db: Database) -> list[str]:
    """Those of imported manifests that the list has no column of its own for."""
    query = """SELECT DISTINCT key FROM imports, json_each(columns)
        WHERE key NOT IN ('condition', 'session', 'doubt', 'start', 'end', 'input_target_file') LIMIT ?"""
    return [name for (name,) in db.execute(query, [MOST_OWN_COLUMNS])]


def _cell(name: str, stored: Any) -> str | float:
    value = json.loads(stored or "{}").get(name.removeprefix(OWN)) if name.startswith(OWN) else stored
    return "" if value is None else value


def _test(typed: str) -> Callable[[str | float], bool]:
    """Some text that the cell has, `=` and all of it, or a comparison with a number."""
    typed = typed.strip().casefold()
    sign = next((each for each in COMPARISONS if typed.startswith(each)), "")
    rest = typed.removeprefix(sign).strip()
    limit = _number(rest)
    if sign not in ("", "=") and limit is None:
        raise InputError(f"After {sign} comes a number, as in {sign}0.5.")

    def test(cell: str | float) -> bool:
        if limit is not None and (sign or not isinstance(cell, str)):
            number = _number(cell)
            return number is not None and bool(COMPARISONS[sign or "="](round(number, SHOWN_DECIMALS), limit))
        return str(cell).casefold() == rest if sign else rest in str(cell).casefold()

    return test


def _number(cell: str | float) -> float | None:
    with suppress(ValueError):
        return parse_number(cell) if isinstance(cell, str) else cell
    return None


def _natural(cell: str | float) -> tuple[bool, float, list[str]]:
    """Numbers first, and p2 before p10."""
    if not isinstance(cell, str) or re.fullmatch(r"-?\d+([.,]\d+)?", cell):
        return False, _number(cell) or 0, []
    return True, 0, [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", cell.casefold())]
