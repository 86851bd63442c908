"""The table with a row for each note of each trial's target, sung or not."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scoring.notes import Notes
from sungrecall.trial.fields import NOTE_FIELDS, Field

TABLE = "target_verdicts"
GROUP = "Each target note"
JUDGED = ("verdict", "cents", "cents_from_target", "timing_ms", "certainty", "allowance", "credit", "weight")
TARGET_NOTE_FIELDS = [
    Field("target_index", "index", "The note's place in the target, counted from 0.", GROUP),
    Field("target_onset", "seconds", "When it begins, on the target's own clock.", GROUP),
    Field("target_offset", "seconds", "When it ends.", GROUP),
    Field("target_pitch", "MIDI", "Its pitch as it was played.", GROUP),
    Field("verdict", "text", "hit, wrong_pitch, early, late or missed; empty if the note was not scored.", GROUP),
    *(replace(NOTE_FIELDS[name], group=GROUP) for name in JUDGED[1:]),
]


def target_note_rows(result: dict[str, Any], target: Notes) -> Iterator[list[Any]]:
    verdicts = {note["target_index"]: note for note in result.get("target_verdicts", _as_version_1_stored(result))}
    for index, written in enumerate(target.tolist()):
        yield [index, *written, *map(verdicts.get(index, {}).get, JUDGED)]


def _as_version_1_stored(result: dict[str, Any]) -> list[dict[str, Any]]:
    return [*result["notes"], *({"target_index": index, "verdict": "missed"} for index in result["missed"])]
