"""MATLAB matrices as notes or a pitch track."""

from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Contour, Floats, Notes
from sungrecall.formats.errors import TrackChoiceError
from sungrecall.formats.tabular.columns import ADVICE, Layout, columns_needed, given_layout, holds_notes
from sungrecall.formats.tabular.mat_files import Variable, list_variables, load_matrix
from sungrecall.formats.tabular.table_notes import (
    HIGHEST_PITCH,
    LOWEST_PITCH,
    check_not_midi,
    to_notes,
    unnamed_to_notes,
)
from sungrecall.formats.tabular.table_tracks import to_contour
from sungrecall.formats.tabular.table_values import Values

TRACK_COLUMNS, NOTE_COLUMNS, MIDI_TOOLBOX_COLUMNS = 2, 3, 7
MOST_COLUMNS = 16
"""With `--columns`. A matrix that is wider lies on its side, or is something else."""
MIDI_CHANNELS = range(17)  # counted from 0 or from 1


def read_matlab(path: Path, columns: str | None = None, track: int | str | None = None) -> Notes | Contour:
    """The one matrix that has the shape of notes or of a pitch track, or the variable that `track` names."""
    given = given_layout(columns) if columns else None
    variable = _choose_variable(list_variables(path), given, track, path)
    matrix = load_matrix(path, variable)
    if matrix.size == 0:
        return np.empty((0, 3))

    # A matrix may lie on its side, and its shape does not always tell: 3x7 is three notes or seven.
    errors: list[InputError] = []
    for rows, place_name in ((matrix, "row"), (matrix.T, "column")):
        # After an error, only a usual width earns a second reading, which could otherwise hide that error.
        if rows.shape[1] in _widths(None if errors else given):
            try:
                return _read_rows(rows, given, f"{path} ({variable.name})", place_name)
            except InputError as error:
                errors.append(error)
    raise errors[0]


def _widths(given: Layout | None) -> set[int]:
    widths = {TRACK_COLUMNS, NOTE_COLUMNS, MIDI_TOOLBOX_COLUMNS}
    return widths | set(range(columns_needed(given), MOST_COLUMNS + 1)) if given else widths


def _choose_variable(variables: list[Variable], given: Layout | None, track: int | str | None, path: Path) -> Variable:
    named = [variable for variable in variables if track is None or variable.name == str(track).strip()]
    matrices = [variable for variable in named if variable.is_matrix]
    fitting = [variable for variable in matrices if _widths(given).intersection(variable.shape)]
    # A lone row is a long note or, beside a larger matrix, more likely some setting such as a pitch range.
    found = [variable for variable in fitting if min(variable.shape) > 1 or variable.shape == (1, NOTE_COLUMNS)]
    found = found or fitting
    if not found and len(named) == 1:
        found = [variable for variable in matrices if variable.shape == (0, 0)]  # [], for a silent take
    if len(found) == 1:
        return found[0]

    listing = ", ".join(variable.describe() for variable in variables[:20]) or "nothing"
    if found:
        raise TrackChoiceError(
            f"{path} has several matrices that could be the notes. It holds {listing}. "
            "Save only one, or choose a target's with --track NAME."
        )
    raise InputError(
        f"{path} has no note matrix{'' if track is None else f' named {track}'}. It holds {listing}. "
        "Structs, cells and tables are not read. Save a matrix of onset, offset and pitch, or one with the MIDI "
        "Toolbox's seven columns, or name the columns with --columns."
    )


def _read_rows(rows: Floats, given: Layout | None, source: str, place_name: str) -> Notes | Contour:
    def values(layout: Layout) -> Values:
        columns = {role: rows[:, column.index] * column.scale for role, column in layout.items()}
        return Values(source, columns, np.arange(len(rows)) + 1, place_name)

    width = rows.shape[1]
    # The Toolbox's matrix is as good as a header: a `--columns` for three columns is meant for the other file.
    if _is_midi_toolbox(rows) and (not given or columns_needed(given) <= NOTE_COLUMNS):
        return to_notes(values(given_layout("midi-toolbox")))
    if given and columns_needed(given) <= width:
        if not holds_notes(given):
            return to_contour(values(given))
        check_not_midi(values(given))
        return to_notes(values(given))
    if width == NOTE_COLUMNS:
        return unnamed_to_notes(values(given_layout("midi")))
    if width == TRACK_COLUMNS and len(rows) > 1:
        return to_contour(values(given_layout("time,pitch")), "For notes, give onset, offset and pitch.")
    raise InputError(f"{source} has {width} columns, which are not those of the MIDI Toolbox. {ADVICE}")


def _is_midi_toolbox(rows: Floats) -> bool:
    """Onset and duration in beats, channel, pitch, velocity, then onset and duration in seconds."""
    if rows.shape[1] != MIDI_TOOLBOX_COLUMNS:
        return False
    _, _, channel, pitch, _, _, _ = rows.T
    return bool(np.isin(channel, MIDI_CHANNELS).all() and ((pitch >= LOWEST_PITCH) & (pitch <= HIGHEST_PITCH)).all())
