"""A table of melodies, with a column for any setting that each has for itself."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scoring.errors import InputError
from sungrecall.formats.tabular.records import read_records
from sungrecall.messages import did_you_mean
from sungrecall.study.melodies.entries import Entry, from_home, read_entry
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.setting_types import is_recording_name
from sungrecall.trial.cells import from_cell

COLUMNS = tuple(Entry.model_fields)
BETWEEN_VERSIONS = re.compile(r"\s*[|;]\s*")
NO_VALUE = ("", "NA")
"""R writes the second."""
OR_RENAME = ". If that column is only your own note, rename it"
Rows = list[tuple[int, dict[str, str]]]


def table_rows(path: Path, most: int) -> Rows:
    """One more than `most`, if there are more."""
    try:
        return list(islice(read_records(path, required=["melody"], optional=COLUMNS), most + 1))
    except InputError as without_melodies:
        with suppress(InputError):
            return list(islice(read_records(path, required=["stimulus"], optional=COLUMNS), most + 1))
        raise without_melodies from None


def read_rows(rows: Rows, home: Path, table: str) -> list[StudyMelody]:
    used, melodies = _used_columns(rows), []
    for line, row in rows:
        try:
            entry = Entry.model_validate({name: _value(name, row[name]) for name in used if _is_given(name, row[name])})
            melodies.append(read_entry(entry, home, from_home(Path(), table).parent))
        except ValidationError as error:
            raise InputError(f"{from_home(home, table)}, line {line}: {_explained(error, row)}{OR_RENAME}") from None
        except InputError as error:
            raise InputError(f"{from_home(home, table)}, line {line}: {error}") from None
    return melodies


def ignored_columns(rows: Rows, table: str) -> Iterator[str]:
    """A line for each column that does nothing. It may be the user's own note, so none is refused."""
    header, used = rows[0][1], _used_columns(rows)
    for column in (column for column in header if column not in used):
        advice = "." + did_you_mean(column, [name for name in COLUMNS if name not in header])
        if column in COLUMNS:
            advice = f", as none of its values is a `{column}` that a study can have."
        yield f"table: the column `{column}` of {table} is ignored{advice}"


def _used_columns(rows: Rows) -> list[str]:
    """A column in which nothing could be the setting of its name is the user's own."""

    def is_setting(name: str) -> bool:
        cells = {row[name] for _, row in rows if _is_given(name, row[name])}
        return not cells or any(_is_valid(name, cell) for cell in cells)

    return [name for name in rows[0][1] if name in COLUMNS and is_setting(name)]


def _is_given(name: str, cell: str) -> bool:
    return bool(cell) if name == "name" else cell not in NO_VALUE


def _is_valid(name: str, cell: str) -> bool:
    try:
        Entry.model_validate({"melody": "C4", name: _value(name, cell)})
    except ValidationError:
        return False
    return True


def _value(name: str, cell: str) -> Any:
    if name == "stimulus":
        return list(filter(None, BETWEEN_VERSIONS.split(cell)))
    if name == "backing":
        return cell
    is_named_distractor = name == "distractor" and not is_recording_name(cell)
    return cell.lower() if is_named_distractor else from_cell(name, Entry.model_fields[name], cell)


def _explained(error: ValidationError, row: dict[str, str]) -> str:
    invalid = error.errors()[0]
    column = f"{invalid['loc'][0]}: " if invalid["loc"] else ""
    if invalid["type"] == "value_error":
        return f"{column}{invalid['ctx']['error']}"
    return f"{column}{invalid['msg'].removeprefix('Input ')}, not {row[str(invalid['loc'][0])][:60]!r}"
