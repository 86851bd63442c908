"""A table's numbers as notes.

A table holds one take. It is refused if its time starts again over earlier notes and, as its cells are read, if its
header comes twice or a column such as `trial` changes. Two takes whose rows were sorted together, with no such column,
can't be told from one.
"""

from itertools import pairwise

import numpy as np

from scoring.errors import InputError
from scoring.notes import Floats, Notes, hz_to_midi, in_order
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.tabular.columns import ADVICE
from sungrecall.formats.tabular.table_values import ONE_TAKE_A_FILE, Values

LOWEST_PITCH = 21  # the piano's lowest key
HIGHEST_PITCH = 127
HIGHEST_TYPICAL_PITCH = 96  # C7
HIGHEST_SUNG_PITCH = 84  # a soprano's top C
LONGEST_TYPICAL_NOTE = 40.0
SHORTEST_TAKE = 3
"""Notes. Shorter runs of rising onsets are common in a table that is merely out of order."""
MOST_SOUNDING_TOGETHER = 0.25
"""The share of a run of notes that may sound during another run, before the two count as separate takes."""


def without_rests(values: Values) -> Values:
    """A row with no pitch is a rest, unless it has lost one of its two times as well."""
    times = [np.isnan(column) for role, column in values.columns.items() if role != values.pitch_role]
    is_rest = np.isnan(values.pitch)
    values.refuse(is_rest & (times[0] != times[1]), "a value is missing or not a finite number.")
    if is_rest.all() and not times[0].all():
        raise InputError(f"{values.source} has times, but no pitches.")
    return values.select(np.flatnonzero(~is_rest))


def as_matrix(values: Values) -> Notes:
    """In the order given, and otherwise unchecked."""
    onset = values.columns["onset"]
    offset = values.columns["offset"] if "offset" in values.columns else np.round(onset + values.columns["duration"], 9)
    return np.column_stack([onset, offset, _midi_pitch(values) if len(values) else onset])


def to_notes(values: Values) -> Notes:
    values = without_rests(values)
    if not len(values):
        return np.empty((0, 3))
    values = _without_repeated_rows(values)
    in_file_order = as_matrix(values)
    onset, offset, _ = in_file_order.T
    if np.median(offset - onset) > LONGEST_TYPICAL_NOTE and len(values) > 1:
        raise InputError(
            f"{values.source}: its times are too large for seconds. For milliseconds, use onset_ms and offset_ms."
        )
    notes = as_melody(in_file_order, values.source, values.place)
    _check_pickup(values)
    _check_one_take(in_file_order, values)
    if (together := np.diff(notes[:, 0]) == 0).any():
        first, second = values.places[np.argsort(onset, kind="stable")][together.argmax() :][:2]
        raise InputError(
            f"{values.source}, {values.place_name}s {first} and {second}: "
            "two notes start together. A melody has one at a time."
        )
    return notes


def unnamed_to_notes(values: Values, *, pitches_are_names: bool = False) -> Notes:
    """Three columns that nobody has named, if they can only be onset, offset and MIDI pitch."""
    values = without_rests(values)
    onset, offset, pitch = values.columns["onset"], values.columns["offset"], values.pitch
    if not len(values) or not np.isfinite([onset, offset, pitch]).all():
        return to_notes(values)  # a missing value has a message of its own
    if (offset <= onset).any():
        doubt = f"on {values.place(int((offset <= onset).argmax()))} the second value is no offset"
    elif pitch.min() < LOWEST_PITCH or pitch.max() > HIGHEST_PITCH:
        doubt = f"its third column, from {pitch.min():g} to {pitch.max():g}, is not MIDI pitch"
    elif could_be_bass_hz(pitch) and not pitches_are_names:
        doubt = f"its pitches, from {pitch.min():g} to {pitch.max():g}, could be MIDI or a bass's Hz"
    elif len(onset) > 1 and offset[onset.argmin()] >= offset.max():
        doubt = "its second column could be durations"
    else:
        return to_notes(values)
    raise InputError(f"{values.source} has no header, and {doubt}. {ADVICE}")


def could_be_bass_hz(pitch: Floats) -> bool:
    """A bass's low E is 82 Hz, and the C below it 65 Hz. As MIDI, such numbers are the very top of a soprano."""
    return bool(np.median(pitch) >= 80 or (pitch.min() >= 65 and pitch.max() > 90))


def check_not_midi(values: Values) -> None:
    """One `--columns` serves both target and recall, so it may say Hz of a file that holds MIDI numbers."""
    hz = values.columns.get("hz", np.empty(0))
    hz = hz[~np.isnan(hz)]
    if len(hz) and hz.max() <= HIGHEST_SUNG_PITCH and (hz == hz.round()).all():
        raise InputError(f"{values.source} seems to hold MIDI numbers, not Hz. Give it the header onset,offset,pitch.")


def _without_repeated_rows(values: Values) -> Values:
    """Tony can leave two copies of a note that was corrected."""
    _, first_copies = np.unique(np.column_stack(list(values.columns.values())), axis=0, return_index=True)
    return values.select(np.sort(first_copies))


def _midi_pitch(values: Values) -> Floats:
    role, pitch = values.pitch_role, values.pitch
    if role == "pitch" and (np.median(pitch) > HIGHEST_TYPICAL_PITCH or pitch.max() > HIGHEST_PITCH):
        raise InputError(
            f"{values.source}: pitches up to {pitch.max():g} look like Hz, not MIDI. "
            "Name the column hz if they are, or midi."
        )
    values.refuse(pitch <= 0, "a note has no pitch. Leave a rest's pitch empty.")
    is_hz = role == "hz" or (role == "value" and pitch.max() > HIGHEST_PITCH)
    if role == "value" and not is_hz and could_be_bass_hz(pitch):
        raise InputError(
            f"{values.source}: its values, from {pitch.min():g} to {pitch.max():g}, could be MIDI or a bass's Hz. "
            f"Name the column hz or midi. Or else: {ADVICE}"
        )
    midi = hz_to_midi(pitch) if is_hz else pitch
    if np.median(midi) < LOWEST_PITCH:
        raise InputError(f"{values.source}: its pitches lie below any voice. They must be MIDI (middle C is 60) or Hz.")
    return midi


def _check_pickup(values: Values) -> None:
    """A pickup comes first. A -1 or -999 further down is how some programs mark a missing value."""
    onset = values.columns["onset"]
    is_code = (onset < 0) & (onset == onset.round()) & (np.maximum.accumulate(onset) >= 0)
    values.refuse(is_code, f"the onset {onset[is_code.argmax()]:g} is negative. If it is a pickup, put its row first.")


def _check_one_take(notes: Notes, values: Values) -> None:
    """Rows may come in any order, but a second melody that runs over the time of the first is another take."""
    restarts = np.flatnonzero(np.diff(notes[:, 0]) < 0) + 1
    runs = np.split(notes, restarts)
    all_are_runs = min(map(len, runs)) > 1
    for restart, (earlier, later) in zip(restarts.tolist(), pairwise(runs), strict=True):
        if not all_are_runs and min(len(earlier), len(later)) < SHORTEST_TAKE:
            continue
        lengths = _sounding_time(earlier), _sounding_time(later)
        together = sum(lengths) - _sounding_time(np.vstack([earlier, later]))
        if together > MOST_SOUNDING_TOGETHER * min(lengths):
            raise InputError(
                f"{values.source}, {values.place(restart)}: the time starts again, "
                f"so the table holds more than one take or voice. {ONE_TAKE_A_FILE}"
            )


def _sounding_time(notes: Notes) -> float:
    """Seconds during which at least one of the notes sounds."""
    onset, offset, _ = in_order(notes).T
    reached = np.maximum.accumulate(offset)
    rests = np.maximum(onset[1:] - reached[:-1], 0)
    return float(reached[-1] - onset[0] - rests.sum())
