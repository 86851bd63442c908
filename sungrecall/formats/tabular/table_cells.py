"""Turning the cells of a text table into numbers."""

import math
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from sungrecall.formats.limits import MB, check_count, check_seconds
from sungrecall.formats.tabular.columns import Column, Layout, holds_notes, pitch_column, words_of
from sungrecall.formats.tabular.delimited import Row, last_row, read_rows
from sungrecall.formats.tabular.table_values import ONE_TAKE_A_FILE, Values
from sungrecall.formats.tabular.workbooks import is_workbook
from sungrecall.formats.values import parse_flag, parse_number, parse_pitch, parse_seconds

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--"}
COMMENT = re.compile(r"%|#(?![A-Z/0]+[!?]$|N/A$|#+$)")
"""As numpy and MATLAB write them. #DIV/0! and its kin are no comments."""
AUDACITY_FREQUENCY_LINE = "\\"
OCTAVE_VARIABLE = ["#", "name:"]
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
TAKE_COLUMN = re.compile(
    r"(file|audio|audiofile|recording|take|trial|attempt|rep|repeat|repetition|session"
    r"|participant|subject|singer|melody|mel|p(?=id))"
    r"(name|path|id|no|nr|num|number)?"
)
FILE_NAME = re.compile(r".+\.(wav|aiff?|flac|mp3|ogg|opus|m4a|webm|csv|mid)", re.IGNORECASE)
SLOW_TO_READ = 2 * MB
RESTS = {"r", "rest"}
PARSERS: dict[str, Callable[[str], float]] = {
    "hz": parse_number,
    "midi": parse_pitch,
    "pitch": parse_pitch,
    "value": parse_number,
    "confidence": parse_number,
    "voiced": parse_flag,
}


@dataclass(frozen=True)
class TextTable:
    """Where a table's rows are."""

    path: Path
    separator: str
    first_line: int
    top_row: list[str]
    """The header or, without one, the first row of data."""
    has_header: bool = False

    def rows(self) -> Iterator[Row]:
        for line, cells in read_rows(self.path, self.separator, self.first_line, errors="replace"):
            if cells[:2] == OCTAVE_VARIABLE:
                raise InputError(f"{self.path}, line {line}: a second Octave variable begins. Save only the notes.")
            if not is_remark(cells):
                yield line, cells


def is_remark(cells: list[str]) -> bool:
    return cells[0] == AUDACITY_FREQUENCY_LINE or bool(COMMENT.match(cells[0]))


def is_value(cell: str) -> bool:
    try:
        parse_seconds(cell)
    except ValueError:
        return cell.lower() == "--undefined--"
    return True


def cell_at(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def is_tony_label(cell: str, hz_cell: str) -> bool:
    """Tony labels a corrected point with its frequency, and keeps that label if the point then moves by octaves."""
    try:
        octaves = math.log2(parse_number(cell) / parse_number(hz_cell))
        return abs(octaves - round(octaves)) < 1e-4 and abs(octaves) < 2.5
    except (ValueError, ArithmeticError):
        return False


def value_of(cell: str, parse: Callable[[str], float]) -> float:
    """NaN for a missing one, or a rest's pitch. Raises ValueError."""
    lowered = cell.lower()
    return math.nan if lowered in MISSING or (parse is parse_pitch and lowered in RESTS) else parse(cell)


def read_values(table: TextTable, layout: Layout) -> Values:
    numbers = {role: array("d") for role in layout}
    lines = array("q")
    readers = [(role, column, PARSERS.get(role, parse_seconds)) for role, column in layout.items()]
    is_notes = holds_notes(layout)
    if not is_notes:
        _check_last_time(table, layout["time"])
    marks = _DecimalMarks()
    for line, cells in _rows_of_one_take(table):
        if is_notes and len(cells) <= pitch_column(layout).index and not is_workbook(table.path):
            raise InputError(f"{table.path}, line {line}: a value is missing or not a finite number.")
        if len(cells) > len(table.top_row):
            _check_surplus(table, layout, line, cells)
        for role, column, parse in readers:
            cell = cell_at(cells, column.index)
            try:
                numbers[role].append(value_of(cell, parse) * column.scale)
            except ValueError:
                raise InputError(f"{table.path}, line {line}: '{cell[:40]}' is not a valid {role}.") from None
            marks.note(cell, line, in_milliseconds=column.scale != 1)
        lines.append(line)
        if is_notes:
            check_count(len(lines), table.path)
    marks.check(table.path)
    return Values(str(table.path), {role: np.array(column) for role, column in numbers.items()}, np.array(lines))


def _check_last_time(table: TextTable, time: Column) -> None:
    """So that a track of many hours is refused before it is read."""
    if table.path.stat().st_size > SLOW_TO_READ and not is_workbook(table.path):
        last = cell_at(last_row(table.path, table.separator), time.index)
        if is_value(last) and last not in MISSING:
            check_seconds(parse_seconds(last) * time.scale, table.path)


def _rows_of_one_take(table: TextTable) -> Iterator[Row]:
    """The table's rows, unless a second header or a column of names shows that it binds several takes."""
    take_columns = None
    take_names: dict[int, str] = {}
    for line, cells in table.rows():
        if table.has_header and cells == table.top_row:
            raise InputError(f"{table.path}, line {line}: a second header begins a second take. {ONE_TAKE_A_FILE}")
        if take_columns is None:
            take_columns = _take_columns(table, cells)
        for index in take_columns:
            name = cell_at(cells, index)  # Sonic Annotator names a file only on its first row
            if name.lower() not in MISSING and name != take_names.setdefault(index, name):
                raise InputError(
                    f"{table.path}, line {line}: the table holds more than one take, "
                    f"'{take_names[index][-40:]}' and '{name[-40:]}' in column {index + 1}. {ONE_TAKE_A_FILE}"
                )
        yield line, cells


def _take_columns(table: TextTable, first_row: list[str]) -> set[int]:
    header = table.top_row if table.has_header else []
    by_name = {index for index, name in enumerate(header) if TAKE_COLUMN.fullmatch("".join(words_of(name)))}
    return by_name | {index for index, cell in enumerate(first_row) if FILE_NAME.fullmatch(cell)}


def _check_surplus(table: TextTable, layout: Layout, line: int, cells: list[str]) -> None:
    """More numbers than columns may mean that a decimal comma has split a cell, and shifted the rest."""
    surplus = [cell for cell in cells[len(table.top_row) :] if is_value(cell)]
    if not surplus or "pitch_bend" in table.top_row:  # basic-pitch lists a bend for each frame
        return
    pitch = pitch_column(layout)
    if len(surplus) == 1 and is_tony_label(surplus[0], cell_at(cells, pitch.index)):
        return
    # A cell that still has its decimal mark was not split. A frame's Hz may be whole, or 0.
    is_hz_track = not holds_notes(layout) and pitch.role != "midi"
    must_be_unsplit = [column for column in layout.values() if not (is_hz_track and column is pitch)]
    if not all(_decimal_mark(cell_at(cells, column.index)) for column in must_be_unsplit):
        raise InputError(
            f"{table.path}, line {line} has {len(cells)} values where {len(table.top_row)} are expected. "
            "Give each column a name. If the numbers have decimal commas, separate the columns with semicolons."
        )


def _decimal_mark(cell: str) -> str | None:
    return "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else None


class _DecimalMarks:
    """Watches for points and commas that could be thousands separators."""

    def __init__(self) -> None:
        self._examples: dict[str, str] = {}
        self._could_be_thousands: set[bool] = set()

    def note(self, cell: str, line: int, *, in_milliseconds: bool) -> None:
        if mark := _decimal_mark(cell):
            if in_milliseconds:
                self._could_be_thousands.add(bool(THOUSANDS.fullmatch(cell)))
            if mark not in self._examples:
                self._examples[mark] = f"'{cell}' on line {line}"

    def check(self, path: Path) -> None:
        advice = "Use no thousands separators."
        if self._could_be_thousands == {True}:
            raise InputError(f"{path}: milliseconds such as 1,250 could be read in two ways. {advice}")
        if len(self._examples) > 1:
            raise InputError(f"{path} mixes decimal marks: {' and '.join(self._examples.values())}. {advice}")
