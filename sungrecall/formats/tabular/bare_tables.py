"""Finding a table that has no header we know, and telling a pitch track from notes by its shape."""

from itertools import islice
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from sungrecall.formats.tabular.columns import ADVICE, START_ROLES, WORDS, other_pitch_unit, words_of
from sungrecall.formats.tabular.delimited import find_row, read_rows
from sungrecall.formats.tabular.table_cells import (
    MISSING,
    RESTS,
    TextTable,
    cell_at,
    is_remark,
    is_tony_label,
    is_value,
)
from sungrecall.formats.tabular.table_tracks import are_frames
from sungrecall.formats.values import NOTE_NAME, YES_AND_NO, parse_seconds

OPENING_ROWS = 20
PANDAS_SERIES_HEADER = ["", "0"]


def find_bare_table(path: Path) -> TextTable:
    found = find_row(path, lambda cells: sum(map(is_value, cells)) >= 2 and not is_remark(cells))
    if not found:
        raise InputError(f"{path} holds no table of notes (onset,offset,pitch) and no pitch track (time,hz).")
    separator, (line, cells) = found
    # A row with only one number may be data too, and must not be passed over as a title.
    for earlier in (find_row(path, _is_row_with_gaps), find_row(path, _is_labelled_note, spaces=False)):
        if earlier:
            _, (earlier_line, _) = earlier
            line = min(line, earlier_line)
    return TextTable(path, separator, line, cells)


def data_columns(table: TextTable) -> list[int]:
    """The columns that are filled in the opening rows, apart from the labels that Tony puts after some frames."""
    opening = [cells for _, cells in islice(table.rows(), OPENING_ROWS)]
    filled = sorted({index for cells in opening for index, cell in enumerate(cells) if cell})
    if len(filled) == 3 and _are_labelled_frames([[cell_at(cells, index) for index in filled] for cells in opening]):
        return filled[:2]
    return filled


def check_no_unknown_header(table: TextTable, columns: int) -> None:
    """A row of names right above the numbers may say that they are beats or cents, so it can't be passed over."""
    line = table.first_line - 1
    names = _row_at(table, line)
    if len(names) != columns or not all(names) or is_value(names[0]) or _are_placeholders(names):
        return
    begins_with_a_time = any(WORDS.get(word) in START_ROLES for word in words_of(names[0]))
    if table.separator == " " and not begins_with_a_time and not other_pitch_unit(names):
        return  # a title that happens to have as many words as there are columns
    raise InputError(
        f"{table.path}, line {line}: the column names {', '.join(names)} are not understood. "
        f"Name them onset,offset,pitch or time,hz, with times in seconds, not beats or samples. Or else: {ADVICE}"
    )


def has_note_names(table: TextTable, column: int) -> bool:
    pitches = (cell_at(cells, column) for _, cells in table.rows())
    return all(NOTE_NAME.fullmatch(cell) or cell.lower() in MISSING | RESTS for cell in pitches)


def _row_at(table: TextTable, line: int) -> list[str]:
    if line < 1:
        return []
    found_line, cells = next(read_rows(table.path, table.separator, line, errors="replace"), (0, []))
    if found_line != line:
        return []
    return cells[1:] if cells[0] in ("#", "%") and table.separator == " " else cells


def _is_row_with_gaps(cells: list[str]) -> bool:
    """An unvoiced frame, or a row that has lost some of its values."""
    if len(cells) < 2 or cells == PANDAS_SERIES_HEADER:
        return False
    return any(map(is_value, cells)) and all(is_value(cell) or cell.lower() in MISSING for cell in cells)


def _is_labelled_note(cells: list[str]) -> bool:
    if len(cells) != 3 or not NOTE_NAME.fullmatch(cells[-1]):
        return False
    times = cells[:2]
    return any(map(is_value, times)) or all(time.lower() in MISSING for time in times)


def _are_labelled_frames(rows: list[list[str]]) -> bool:
    """A third number on every row could be a confidence or a duration. A label is text, a copy, or often absent."""
    try:
        times = np.array([parse_seconds(time) for time, _, _ in rows])
    except ValueError:
        return False
    if len(set(times)) < 2 or not are_frames(times):
        return False
    labels = [(label, hz) for _, hz, label in rows if label]
    numbers = [label for label, hz in labels if is_value(label) and not is_tony_label(label, hz)]
    if numbers:  # Tony's are frequencies, which a confidence can't be
        return len(labels) < len(rows) and all(_exceeds_one(number) for number in numbers)
    return not any(NOTE_NAME.fullmatch(label) or label.lower() in YES_AND_NO for label, _ in labels)


def _exceeds_one(cell: str) -> bool:
    return cell.lower() not in MISSING and parse_seconds(cell) > 1


def _are_placeholders(names: list[str]) -> bool:
    """R's V1, V2, V3 and MATLAB's Var1, Var2, Var3 say no more than no header."""
    return all(name.endswith(str(number)) for number, name in enumerate(names, 1))
