"""A program's own table of notes or of frames: a data frame, a dict of columns, or rows that are dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scoring.errors import InputError
from scoring.notes import PITCH, Contour
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.columns import choose_layout, holds_notes, name_columns
from sungrecall.formats.tabular.table_cells import PARSERS, value_of
from sungrecall.formats.tabular.table_notes import as_matrix, without_rests
from sungrecall.formats.tabular.table_tracks import are_frames, to_contour
from sungrecall.formats.tabular.table_values import Values
from sungrecall.formats.values import parse_seconds


def notes_or_track(table: Any, source: str) -> Any:
    """Columns that have names are read by them, as a file's are, and rests are left out. Anything else is unchanged."""
    columns = _named_columns(table)
    if columns is None:
        return _without_rests(table)
    if not columns:
        return np.empty((0, 3))
    names = list(columns)
    layout = choose_layout(name_columns(names), f"{source}, with the columns {excerpt(', '.join(names))},")
    numbers = {}
    for role, column in layout.items():
        cells = (str(cell).strip().replace("<NA>", "") for cell in columns[names[column.index]])
        try:
            numbers[role] = column.scale * np.array(
                [value_of(cell, PARSERS.get(role, parse_seconds)) for cell in cells]
            )
        except ValueError:
            raise InputError(f"{source}: the column {names[column.index]} has a value that is no {role}.") from None
    if len({len(column) for column in numbers.values()}) > 1:
        raise InputError(f"{source} has columns of different lengths.")
    values = Values(source, numbers, 1 + np.arange(len(next(iter(numbers.values())))), "row")
    if holds_notes(layout):
        return as_matrix(without_rests(values))
    if not are_frames(numbers["time"]):
        raise InputError(f"{source} has no offset or duration column.")
    return to_contour(values)


def notes_in(table: Any, source: str) -> Any:
    notes = notes_or_track(table, source)
    if isinstance(notes, Contour):
        raise InputError(f"{source} is a pitch track. Give its notes, which `transcribe` finds.")
    return notes


def _named_columns(table: Any) -> dict[str, Any] | None:
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        return {str(name): [row.get(name) for row in table] for name in table[0]}
    fields = table.dtype.names if isinstance(table, np.ndarray) else getattr(table, "columns", None)
    names = table.keys() if isinstance(table, Mapping) else fields
    if names is None or (len(names) and not any(isinstance(name, str) for name in names)):
        return None  # a data frame that was made of a matrix only numbers its columns
    return {str(name): table[name] for name in names}


def _without_rests(table: Any) -> Any:
    if not isinstance(table, list | tuple | np.ndarray) and not hasattr(table, "columns"):
        return table
    try:
        notes = np.array(table, dtype=float)
    except (TypeError, ValueError):
        return table
    return notes[~np.isnan(notes[:, PITCH])] if notes.shape[1:] == (3,) else notes
