"""Finding the header of a note file or pitch track, and the columns that it offers."""

from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.tabular.columns import (
    ADVICE,
    END_ROLES,
    PITCH_ROLES,
    START_ROLES,
    UNITS,
    Column,
    Layout,
    choose_layout,
    name_columns,
    other_pitch_unit,
    pitch_column,
)
from sungrecall.formats.tabular.delimited import find_row, read_rows
from sungrecall.formats.tabular.table_cells import MISSING, TextTable, is_value

UNIT_CELLS = {*UNITS, "hz", "midi", "-", ""}


def find_headed_table(path: Path) -> TextTable | None:
    # Spaces are tried last, or the words of a title could pass for a header.
    found = find_row(path, _is_header, spaces=False) or find_row(path, _is_header)
    if not found:
        return None
    separator, (line, names) = found
    rows = read_rows(path, separator, line, errors="replace")
    line, _ = next(rows)
    next_line, next_row = next(rows, (line, []))
    if separator == " ":
        names = _spaced_names(names, columns=len(next_row))
    if any(next_row) and all(_is_unit(cell) for cell in next_row):
        line, names = next_line, [" ".join(pair) for pair in zip_longest(names, next_row, fillvalue="")]
    table = TextTable(path, separator, line + 1, names, has_header=True)
    return replace(table, top_row=["", *names]) if _has_row_names(table) else table


def _has_row_names(table: TextTable) -> bool:
    """R's write.table numbers the rows, in a column that it gives no name. With commas, it could be half a decimal."""
    opening = [cells for _, cells in islice(table.rows(), 2)]
    is_one_longer = all(len(cells) == len(table.top_row) + 1 and cells[-1] for cells in opening)
    return table.separator != "," and is_one_longer and [cells[0] for cells in opening] == ["1", "2"]


def header_layout(table: TextTable, given: Layout | None) -> Layout:
    """What the header says. `given` applies where that is not understood."""
    source = f"{table.path}, line {table.first_line - 1}"
    columns = _without_empty_alternatives(name_columns(table.top_row), table)
    unit = other_pitch_unit(table.top_row)
    if unit and not any(column.role in PITCH_ROLES for column in columns):
        if given and "hz" not in given:
            return given  # "semitones" may well be MIDI numbers
        raise InputError(f"{source}: the pitch is in {unit}. Give it in Hz or as MIDI numbers.")
    try:
        layout = choose_layout(columns, source)
    except InputError as error:
        if given:
            return given
        raise InputError(f"{error} Or else: {ADVICE}") from None
    if given and "value" in layout and pitch_column(given).index == layout["value"].index:
        role = pitch_column(given).role
        layout[role] = replace(layout.pop("value"), role=role)
    return layout


def is_plain_header(cells: list[str]) -> bool:
    """Whether the names leave no doubt that this is about singing. `time,value` could be any log."""
    roles = {column.role for column in name_columns(cells)} - {"value"}
    return len(roles) >= 2 and _is_header(cells)


def _is_header(cells: list[str]) -> bool:
    """A time and one more known name make a header, unless they are part of a row of data."""
    roles = {column.role for column in name_columns(cells)}
    if roles.isdisjoint(START_ROLES) or any(map(is_value, cells)):
        return False
    return len(roles) >= 2 or other_pitch_unit(cells) is not None


def _is_unit(cell: str) -> bool:
    return cell.strip("()[]").lower() in UNIT_CELLS


def _spaced_names(words: list[str], columns: int) -> list[str]:
    """Between spaces, neither the # that numpy puts first nor a unit in brackets is a column."""
    names: list[str] = []
    for word in words:
        if names and word.startswith(("(", "[")):
            names[-1] += word
        else:
            names.append(word)
    return names[1:] if names[0] in ("#", "%") and len(names) > columns else names


def _without_empty_alternatives(columns: list[Column], table: TextTable) -> list[Column]:
    """Where two columns could give the pitch, or a note's end, one that was left empty gives way."""
    for roles in (END_ROLES, PITCH_ROLES):
        rivals = [column for column in columns if column.role in roles]
        if len(rivals) > 1 and (empty := _empty_columns(rivals, table)) != set(rivals):
            columns = [column for column in columns if column not in empty]
    return columns


def _empty_columns(columns: list[Column], table: TextTable) -> set[Column]:
    empty = {column.index: column for column in columns}
    for _, cells in table.rows():
        for index, cell in enumerate(cells):
            if cell.lower() not in MISSING:
                empty.pop(index, None)
        if not empty:
            break
    return set(empty.values())
