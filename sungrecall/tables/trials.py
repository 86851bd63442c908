"""Results as tidy tables: a row for each trial, each note and each participant, with a data dictionary."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scoring.judging.attempt import PARTLY_LIKE_BELOW
from scoring.measures.melody_features import describe_melody
from scoring.notes import ONSET, PITCH, Notes
from sungrecall.output import Output, begins_like
from sungrecall.tables import target_verdicts
from sungrecall.tables.files import AddRow, open_table, write_csv
from sungrecall.tables.participants import CONDITION, PARTICIPANT_FIELDS, Participant
from sungrecall.trial.fields import FIELDS, LEFT_OUT_SECONDS, MELODY_FIELDS, NOTE_FIELDS, OTHER_FIELDS, Field
from sungrecall.trial.flags import FLAGS, technical_faults

ROW = Field("row", "count", "The trial's place in trials.csv, from 1. It joins trials.csv to the notes.", "Input")
FORM = Field("target_form", "text", "A code that targets share if they differ only in key or start.", "The target")
FORM_DECIMALS, FORM_DIGITS = 3, 10
TRIAL_FIELDS = [
    Field("error", "text", "Why the row could not be scored; empty if it was.", "Other"),
    replace(OTHER_FIELDS["flags"], meaning="Faults and cautions that bear on the scores, separated by semicolons."),
    *FIELDS.values(),
    replace(OTHER_FIELDS["missed"], meaning="The target notes not sung, counted from 0, separated by semicolons."),
    *MELODY_FIELDS.values(),
    LEFT_OUT_SECONDS,
    OTHER_FIELDS["provenance"],
    FORM,
]
SUNG_FIELDS = [
    Field("note_index", "index", "The note's place in the take, counted from 0.", "Each sung note"),
    *NOTE_FIELDS.values(),
    Field("target_onset", "seconds", "When that target note begins, on the target's own clock.", "Each sung note"),
    Field("target_offset", "seconds", "When it ends.", "Each sung note"),
    Field("target_pitch", "MIDI", "Its pitch as it was played.", "Each sung note"),
]
DICTIONARY_HEADER = ["table", "column", "type", "unit", "group", "meaning"]
HEADER_MARKS = {
    "trials": rb"target_tonal_clarity",
    "notes": rb"note_index.+target_pitch",
    target_verdicts.TABLE: rb"target_pitch\W+verdict",
    "participants": rb"trials_used.+mean_overall",
    "dictionary": rb"table\W+column\W+type\W+unit\W+group\W+meaning",
}
"""What each table's header has, even after a spreadsheet saved it, and a user's table of that name would not."""
AN_OPENING = 0.75
"""The share of a melody under which a recall is only a part of it."""


@dataclass(frozen=True, eq=False)
class TrialRow:
    columns: Mapping[str, Any]
    """What identifies it, and whatever else should pass through."""
    result: dict[str, Any] | None = None
    """As `Result.to_dict` gives it."""
    target: Notes | None = None
    """As it was played."""
    error: str = ""

    @property
    def counts(self) -> bool:
        """It goes by columns, so that an export and a batch of its manifest leave the same takes out of the means."""
        return self.columns.get("block_type") != "practice" and not is_a_reason(self.columns.get("exclusion_reason"))


@dataclass
class Tally:
    rows: int = 0
    failed: int = 0
    flagged: int = 0
    """Takes that a technical fault spoiled."""
    openings: int = 0
    """Takes that are plainly their melody, but were scored on all of it though they cover much less."""


def write_tables(
    trials: Iterable[TrialRow],
    output: Output,
    columns: Mapping[str, str],
    *,
    parquet: bool = False,
    enrolled: Mapping[str, str | None] | None = None,
    more_entries: Iterable[list[str]] = (),
) -> Tally:
    """Stream the trials into drafts. `columns` names and explains the keys of `TrialRow.columns`.

    `enrolled` gives the condition of each participant who must have a row even without a trial.
    `more_entries` are the dictionary's rows for tables that the caller writes.
    """
    # `left_out` is no column of ours, so a user's column of exclusions keeps that name.
    ours = {*OTHER_FIELDS, *(field.name for field in TRIAL_FIELDS)} - {"left_out"}
    layouts = {
        "trials": [ROW, *_inputs(columns, ours), *TRIAL_FIELDS],
        "notes": [ROW, *_inputs(columns, ours | {field.name for field in SUNG_FIELDS}), *SUNG_FIELDS],
        target_verdicts.TABLE: [ROW, *target_verdicts.TARGET_NOTE_FIELDS],
    }

    def table(name: str) -> AbstractContextManager[AddRow]:
        return open_table(output, name, {field.name: field.kind for field in layouts[name]}, parquet=parquet)

    tally, singer, group = Tally(), participant_column(columns), _column_called("condition", columns)
    participants = {name: Participant(name) for name in enrolled or {}}
    for label, condition in (enrolled or {}).items():
        participants[label].join(condition)
    with table("trials") as add_trial, table("notes") as add_note, table(target_verdicts.TABLE) as add_target_note:
        for trial in trials:
            tally.rows += 1
            tally.failed += trial.result is None
            tally.flagged += bool(trial.result and technical_faults(trial.result["flags"]))
            tally.openings += bool(trial.result and _is_opening(trial.result))
            identity = [tally.rows, *map(trial.columns.get, columns)]
            described = {} if trial.target is None else describe_melody(trial.target) | {FORM.name: _form(trial.target)}
            values = {**(trial.result or {}), **described, "error": trial.error}
            values[LEFT_OUT_SECONDS.name] = _left_out_seconds(trial.result)
            add_trial(identity + [values.get(field.name) for field in TRIAL_FIELDS])
            for note in _sung_rows(trial):
                add_note(identity + note)
            if trial.result and trial.target is not None:
                for note in target_verdicts.target_note_rows(trial.result, trial.target):
                    add_target_note([tally.rows, *note])
            if singer and (name := trial.columns.get(singer)) not in (None, ""):
                participant = participants.setdefault(str(name), Participant(str(name)))
                participant.join(group and trial.columns.get(group))
                participant.add(trial.result, trial.target, counts=trial.counts)

    if singer:
        who, *summary = PARTICIPANT_FIELDS
        layouts["participants"] = [who, *([CONDITION] if group else []), *summary]
        with table("participants") as add:
            for cells in map(Participant.cells, participants.values()):
                add([cells[field.name] for field in layouts["participants"]])
    with output.open("dictionary.csv") as file:
        write_csv(file, DICTIONARY_HEADER, [*_dictionary(layouts), *more_entries])
    return tally


def is_a_reason(cell: str | None) -> bool:
    """R writes NA in a column that was empty."""
    return cell not in (None, "", "NA")


def participant_column(columns: Iterable[str]) -> str | None:
    return _column_called("participant", columns)


def _column_called(wanted: str, columns: Iterable[str]) -> str | None:
    return next((name for name in columns if name.lower() == wanted), None)


def table_names(columns: Iterable[str]) -> list[str]:
    always = ["trials", "notes", target_verdicts.TABLE, "dictionary"]
    return [*always, "participants"] if participant_column(columns) else always


def is_our_table(path: Path) -> bool:
    """Whether a file has the header of the table that it is named for. A Parquet file goes by its CSV twin."""
    twin = path.with_suffix(".csv")
    return path.stem in HEADER_MARKS and twin.is_file() and begins_like(twin, HEADER_MARKS[path.stem])


def _inputs(columns: Mapping[str, str], reserved: set[str]) -> list[Field]:
    """The user's columns, prefixed where their names are ours."""
    taken, fields = {ROW.name, *reserved, *columns}, []
    for name, meaning in columns.items():
        if name in reserved or name == ROW.name:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        fields.append(Field(name, "text", meaning, "Input"))
    return fields


def _form(target: Notes) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    relative = (target - target[0, [ONSET, ONSET, PITCH]]).round(FORM_DECIMALS) + 0.0  # adding 0 turns -0 into 0
    return f"f{hashlib.sha256(json.dumps(relative.tolist()).encode()).hexdigest()[:FORM_DIGITS]}"


def _is_opening(result: dict[str, Any]) -> bool:
    is_partial = result["provenance"]["settings"].get("allow_partial")
    return not is_partial and (result.get("likeness") or 0) >= PARTLY_LIKE_BELOW and result["attempted"] < AN_OPENING


def _left_out_seconds(result: dict[str, Any] | None) -> float | None:
    """Undefined for a result in a data folder of schema 1, which took every pitched sound for singing."""
    if result is None or "left_out" not in result:
        return None
    return round(math.fsum(stretch["end"] - stretch["start"] for stretch in result["left_out"]), 4)


def _sung_rows(trial: TrialRow) -> Iterator[list[Any]]:
    for index, note in enumerate(trial.result["notes"] if trial.result else []):
        wanted = note["target_index"]
        target = [None] * 3 if wanted is None or trial.target is None else trial.target[wanted].tolist()
        yield [index, *map(note.get, NOTE_FIELDS), *target]


def _dictionary(layouts: Mapping[str, list[Field]]) -> Iterator[list[str]]:
    flags = " ".join(f"{name}: {flag.meaning}" for name, flag in FLAGS.items())
    for table, fields in layouts.items():
        for field in fields:
            meaning = f"{field.meaning} {flags}" if field.name == "flags" else field.meaning
            yield [table, field.name, field.kind, field.unit, field.group, meaning]
