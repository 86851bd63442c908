"""Note files and pitch tracks: tables of numbers, with or without a header."""

import math
import re
from array import array
from collections.abc import Callable
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Contour, Floats, Notes, hz_to_midi, midi_to_hz
from sungrecall.formats.columns import ADVICE, UNITS, Layout, choose_layout, given_layout, name_columns
from sungrecall.formats.delimited import find_row, read_rows
from sungrecall.formats.limits import MAX_TABLE_BYTES, check_count, check_file, check_seconds
from sungrecall.formats.matrix import as_notes
from sungrecall.formats.values import parse_number, parse_pitch, parse_seconds

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--"}
UNIT_CELLS = {*UNITS, "hz", "midi", "-", ""}
COMMENT = re.compile(r"%|#(?![A-Z/0]+[!?]$|N/A$|#+$)")
"""As numpy and MATLAB write them. #DIV/0! and its kin are no comments."""
THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
MIN_CONFIDENCE = 0.5
LONGEST_FRAME = 0.1
LONGEST_TYPICAL_NOTE = 40.0
LOWEST_PITCH = 21  # the piano's lowest key
PARSERS: dict[str, Callable[[str], float]] = {
    "hz": parse_number,
    "midi": parse_pitch,
    "pitch": parse_pitch,
    "confidence": parse_number,
    "voiced": lambda text: float(text.lower() == "true") if text.isalpha() else parse_number(text),
}
Values = dict[str, Floats]
"""A table's columns by role, and its line numbers under `line`."""


def read_note_table(path: Path, columns: str | None = None) -> Notes | Contour:
    """Notes or a pitch track, as the header says. `columns` applies only to a file without a header."""
    check_file(path, MAX_TABLE_BYTES)
    given = given_layout(columns) if columns else None
    if header := find_row(path, _is_header, spaces=False) or find_row(path, _is_header):
        separator, (line, cells) = header
        below, units = next(read_rows(path, separator, line + 1, errors="replace"), (line, []))
        if any(units) and all(unit.strip("()[]").lower() in UNIT_CELLS for unit in units):
            line, cells = below, [" ".join(pair) for pair in zip_longest(cells, units, fillvalue="")]
        layout = choose_layout(name_columns(cells), f"{path}, line {line}")
        values = _read_values(path, separator, line + 1, layout, cells)
        return _contour(values, path) if "time" in layout else _notes(values, path)

    first = find_row(path, lambda cells: sum(map(_is_value, cells)) >= 2)
    if not first:
        raise InputError(f"{path} holds no table of notes (onset,offset,pitch) and no pitch track (time,hz).")
    separator, (line, cells) = first
    gappy = find_row(path, lambda row: len(row) > 1 and _is_value(row[0]) and {c.lower() for c in row[1:]} <= MISSING)
    line = min(line, gappy[1][0]) if gappy else line
    opening = [
        row for _, row in islice(read_rows(path, separator, line, errors="replace"), 20) if not COMMENT.match(row[0])
    ]
    filled = sorted({index for row in opening or [cells] for index, cell in enumerate(row) if cell})
    if given and (len(filled) > 2 or "time" in given):
        values = _read_values(path, separator, line, given, cells)
        if "time" in given:
            return _contour(values, path)
        if "hz" in values and values["hz"].max() <= 84 and not (values["hz"] % 1).any():
            raise InputError(f"{path} seems to hold MIDI numbers, not Hz. Give it the header onset,offset,pitch.")
        return _notes(values, path)

    if len(filled) > 3:
        raise InputError(f"{path} has {len(filled)} columns and no header. {ADVICE}")
    if above := find_row(path, lambda cells: len(cells) == len(filled) and all(cells) and not _is_value(cells[0])):
        above_separator, (above_line, names) = above
        if above_separator == separator != " " and above_line == line - 1 and not _are_placeholders(names):
            raise InputError(
                f"{path}, line {above_line}: the column names {', '.join(names)} are not understood. "
                f"Name them onset,offset,pitch or time,hz. Or else: {ADVICE}"
            )
    layout = given_layout("skip," * filled[0] + ("time,pitch" if len(filled) == 2 else "onset,offset,midi"))
    values = _read_values(path, separator, line, layout, cells)
    if "time" in layout:
        return _contour(values, path)
    if doubt := _doubt_about_bare_notes(values):
        raise InputError(f"{path} has no header, and {doubt}. {ADVICE}")
    return _notes(values, path)


def has_note_header(path: Path) -> bool:
    try:
        return find_row(path, _is_header) is not None
    except (InputError, OSError):
        return False


def _is_header(cells: list[str]) -> bool:
    """Two known names make a header, unless they are words of a sentence or a row of data."""
    roles = {column.role for column in name_columns(cells)}
    has_time = bool(roles & {"onset", "time"})
    return has_time and len(roles) >= 2 and not any(map(_is_value, cells))


def _are_placeholders(names: list[str]) -> bool:
    """R's V1, V2, V3 and MATLAB's Var1, Var2, Var3 say no more than no header."""
    return all(name.endswith(str(number)) for number, name in enumerate(names, 1))


def _is_value(cell: str) -> bool:
    try:
        parse_seconds(cell)
    except ValueError:
        return cell.lower() == "--undefined--"
    return True


def _read_values(path: Path, separator: str, first_line: int, layout: Layout, top_row: list[str]) -> Values:
    values = {role: array("d") for role in [*layout, "line"]}
    readers = [(role, column.index, PARSERS.get(role, parse_seconds)) for role, column in layout.items()]
    width = len(top_row)
    marks: dict[str, str] = {}
    could_be_thousands: set[bool] = set()
    for line, cells in read_rows(path, separator, first_line, errors="replace"):
        if COMMENT.match(cells[0]):
            continue
        if any(map(_is_value, cells[width:])):
            raise InputError(
                f"{path}, line {line} has {len(cells)} values where {width} are expected. "
                "If the numbers have decimal commas, separate the columns with semicolons."
            )
        for role, index, parse in readers:
            cell = cells[index] if index < len(cells) else ""
            try:
                values[role].append(math.nan if cell.lower() in MISSING else parse(cell))
            except ValueError:
                raise InputError(f"{path}, line {line}: '{cell[:40]}' is not a valid {role}.") from None
            mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else None
            if mark and layout[role].scale != 1:
                could_be_thousands.add(bool(THOUSANDS.fullmatch(cell)))
            if mark and mark not in marks:
                marks[mark] = f"'{cell}' on line {line}"
        values["line"].append(line)
        if "onset" in layout:
            check_count(len(values["line"]), path)
    if could_be_thousands == {True}:
        raise InputError(f"{path}: milliseconds such as 1,250 could be read in two ways. Use no thousands separators.")
    if len(marks) > 1:
        raise InputError(f"{path} mixes decimal marks: {' and '.join(marks.values())}. Use no thousands separators.")
    return {role: np.array(column) * (layout[role].scale if role in layout else 1) for role, column in values.items()}


def _doubt_about_bare_notes(values: Values) -> str | None:
    onset, offset, pitch = values["onset"], values["offset"], values["midi"]
    if not np.isfinite([onset, offset, pitch]).all():
        return None  # a missing value has a message of its own
    if (offset <= onset).any():
        return f"on line {values['line'][(offset <= onset).argmax()]:.0f} the second value is no offset"
    if pitch.min() < LOWEST_PITCH or pitch.max() > 127:
        return f"its third column, from {pitch.min():g} to {pitch.max():g}, is not MIDI pitch"
    if np.median(pitch) >= 80 or (pitch.min() >= 65 and pitch.max() > 90):
        return f"its pitches, from {pitch.min():g} to {pitch.max():g}, could be MIDI or a bass's Hz"
    if len(onset) > 1 and (offset[np.argsort(onset)][0] >= offset).all():
        return "its second column could be durations"
    return None


def _notes(values: Values, path: Path) -> Notes:
    lines, onset = values["line"], values["onset"]
    if not len(lines):
        return np.empty((0, 3))
    offset = values["offset"] if "offset" in values else np.round(onset + values["duration"], 9)
    role = next(role for role in ("hz", "midi", "pitch") if role in values)
    pitch = values[role]
    if role == "pitch" and (np.median(pitch) > 96 or pitch.max() > 127):
        raise InputError(
            f"{path}: pitches up to {pitch.max():g} look like Hz, not MIDI. Name the column hz if they are, or midi."
        )
    if (pitch <= 0).any():
        raise InputError(f"{path}, line {lines[(pitch <= 0).argmax()]:.0f}: a note has no pitch. Leave rests out.")
    if role == "hz":
        pitch = hz_to_midi(pitch)
    if np.median(pitch) < LOWEST_PITCH:
        raise InputError(f"{path}: its pitches lie below any voice. They must be MIDI (middle C is 60) or Hz.")
    if np.median(offset - onset) > LONGEST_TYPICAL_NOTE and len(lines) > 1:
        raise InputError(f"{path}: its times are too large for seconds. For milliseconds, use onset_ms and offset_ms.")
    notes = as_notes(np.column_stack([onset, offset, pitch]), path, lambda row: f"line {lines[row]:.0f}")
    if (together := np.diff(notes[:, 0]) == 0).any():
        pair = lines[np.argsort(onset, kind="stable")][together.argmax() :]
        raise InputError(
            f"{path}, lines {pair[0]:.0f} and {pair[1]:.0f}: two notes start together. A melody has one at a time."
        )
    return notes


def _contour(values: Values, path: Path) -> Contour:
    lines, time = values["line"], values["time"]
    if not len(lines):
        raise InputError(f"{path} has a header but no frames.")
    role = next(role for role in ("hz", "midi", "pitch") if role in values)
    pitch = np.nan_to_num(values[role], nan=0, posinf=np.inf)
    steps = np.diff(time, prepend=-np.inf)
    for faulty, cause in (
        (~np.isfinite(time) | (time < 0), "the time is missing or negative"),
        (steps <= 0, "the time is not after the one before"),
        (pitch > (127 if role == "midi" else 20_000), "the pitch is too high to be one"),
    ):
        if faulty.any():
            raise InputError(f"{path}, line {lines[faulty.argmax()]:.0f}: {cause}.")
    step = float(np.median(steps[1:])) if len(time) > 1 else LONGEST_FRAME
    if step > LONGEST_FRAME + 1e-6:
        raise InputError(
            f"{path} is read as a pitch track, but its frames lie {step:g} s apart. "
            "For milliseconds, use the header time_ms,hz. For notes, add an offset column."
        )
    check_seconds(time[-1], path)
    voiced = (pitch > 0) & (np.minimum(values.get("confidence", 1.0), values.get("voiced", 1.0)) >= MIN_CONFIDENCE)
    if role == "pitch" and voiced.any() and np.median(pitch[voiced]) < 90:
        raise InputError(f"{path}: its pitches could be MIDI or Hz. Give it the header time,hz or time,midi.")
    hz = np.where(voiced, midi_to_hz(pitch) if role == "midi" else pitch, 0.0)

    # Tony and pYIN leave unvoiced frames out, and a gap must not be bridged.
    after_gap = np.flatnonzero(steps[1:] > 2.5 * step) + 1
    places = np.repeat(after_gap, 2)
    edges = np.column_stack([time[after_gap - 1] + step, time[after_gap] - step]).ravel()
    return Contour(np.insert(time, places, edges), np.insert(hz, places, 0.0))
