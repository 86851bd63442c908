"""Note files and pitch tracks: tables of numbers, with or without a header."""

from dataclasses import replace
from pathlib import Path

from scoring.errors import InputError
from scoring.notes import Contour, Notes
from sungrecall.formats.limits import MAX_TABLE_BYTES, check_file
from sungrecall.formats.tabular.bare_tables import (
    check_no_unknown_header,
    data_columns,
    find_bare_table,
    has_note_names,
)
from sungrecall.formats.tabular.columns import ADVICE, Layout, columns_needed, given_layout, holds_notes
from sungrecall.formats.tabular.delimited import find_row
from sungrecall.formats.tabular.table_cells import FILE_NAME, TextTable, read_values
from sungrecall.formats.tabular.table_headers import find_headed_table, header_layout, is_plain_header
from sungrecall.formats.tabular.table_notes import check_not_midi, to_notes, unnamed_to_notes
from sungrecall.formats.tabular.table_tracks import LONGEST_FRAME, are_frames, to_contour

LONGEST_FRAME_CALLED_ONSET = 0.05
"""R's pyin package calls a frame's time its onset. Onsets further apart than this could be those of fast notes."""


def read_note_table(path: Path, columns: str | None = None) -> Notes | Contour:
    """Notes or a pitch track, as the header says. `columns` applies if there is none, or it is not understood."""
    check_file(path, MAX_TABLE_BYTES)
    given = given_layout(columns) if columns else None
    if table := find_headed_table(path):
        return _read_headed(table, given)
    return _read_bare(find_bare_table(path), given)


def has_note_header(path: Path) -> bool:
    try:
        return find_row(path, is_plain_header) is not None
    except (InputError, OSError):
        return False


def _read_headed(table: TextTable, given: Layout | None) -> Notes | Contour:
    layout = header_layout(table, given)
    if holds_notes(layout) or layout is given:
        return _read(table, layout, check_hz=layout is given or "value" in map(str.lower, table.top_row))

    # The header names no end, so either the rows are frames, or that name was not understood.
    values = read_values(table, layout)
    called_onset = layout["time"].role == "onset"
    longest_step = LONGEST_FRAME_CALLED_ONSET if called_onset else LONGEST_FRAME
    if not values.says_nothing_was_sung and not are_frames(values.columns["time"], longest_step):
        if given and columns_needed(given) <= len(table.top_row):
            return _read(table, given, check_hz=True)
        if called_onset:
            raise InputError(
                f"{table.path}, line {table.first_line - 1} has no offset or duration column. "
                f"A note file has the header onset,offset,pitch and a pitch track has time,hz. Or else: {ADVICE}"
            )
    return to_contour(values)


def _read_bare(table: TextTable, given: Layout | None) -> Notes | Contour:
    filled = data_columns(table)
    if given and (len(filled) > 2 or not holds_notes(given)):
        return _read(table, _past_file_names(table, given), check_hz=True)
    if len(filled) > 3:
        check_no_unknown_header(table, len(table.top_row))
        raise InputError(f"{table.path} has {len(filled)} columns and no header. {ADVICE}")
    check_no_unknown_header(table, len(filled))
    skipped = "skip," * min(filled, default=0)
    if len(filled) == 2:
        return to_contour(read_values(table, given_layout(skipped + "time,pitch")))
    layout = given_layout(skipped + "onset,offset,midi")
    return unnamed_to_notes(read_values(table, layout), pitches_are_names=has_note_names(table, layout["midi"].index))


def _past_file_names(table: TextTable, given: Layout) -> Layout:
    """Sonic Annotator puts the recording's name in a first column, unless it writes a file for each recording."""
    if FILE_NAME.fullmatch(table.top_row[0]) and any(column.index == 0 for column in given.values()):
        return {role: replace(column, index=column.index + 1) for role, column in given.items()}
    return given


def _read(table: TextTable, layout: Layout, *, check_hz: bool) -> Notes | Contour:
    values = read_values(table, layout)
    if not holds_notes(layout):
        return to_contour(values)
    if check_hz:
        check_not_midi(values)
    return to_notes(values)
