"""What saved takes say of themselves: who sang what, and when. A folder of them needs no manifest."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path

from scoring.errors import InputError
from sungrecall.batch.manifest import Manifest, ManifestRow
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.saved import json_beside, json_beside_notes, saved_beside
from sungrecall.trial.trial import Trial, checked_trial

COLUMNS = {
    "participant": "The singer that the take was saved with.",
    "melody": "The name of the target that it was saved with.",
    "started": "When it began.",
    "session": "Which of the singer's days that was, from 1.",
    "attempt": "Which of that day's takes of the melody it was, from 1. One that was cut off is not counted.",
}
UNNAMED = "(no name)"


def with_saved_records(manifest: Manifest, *, use_targets: bool) -> Manifest:
    """Adds those of `COLUMNS` that some take has, and each take's own target if no other was given."""
    saved = [_saved(manifest, row) for row in manifest.rows]
    if use_targets and not any(isinstance(each, Trial) and len(each.target) for each in saved):
        raise InputError(
            f"{manifest.folder} is a folder, and none of its takes was saved with its target, so say what was sung: "
            "--target MELODY or --target FOLDER."
        )
    rows = list(map(_with_own_target, manifest.rows, saved)) if use_targets else manifest.rows
    known = [each if isinstance(each, Trial) else Trial() for each in saved]
    records = _records(rows, known, use_targets)
    columns = {name: meaning for name, meaning in COLUMNS.items() if any(record.get(name) for record in records)}
    rows = [
        replace(row, cells={name: record.get(name, "") for name in columns} | row.cells)
        for row, record in zip(rows, records, strict=True)
    ]
    return replace(manifest, columns=columns | manifest.columns, rows=rows)


def _saved(manifest: Manifest, row: ManifestRow) -> Trial | str:
    """Or else what is wrong with it. Its profile is left unread, as an option may overrule that."""
    try:
        return checked_trial(saved_beside(manifest.folder / row.cells["recall_file"]) | {"profile": load_profile()})
    except (InputError, OSError) as error:
        return str(error)


def _with_own_target(row: ManifestRow, saved: Trial | str) -> ManifestRow:
    recall = Path(row.cells["recall_file"])
    if isinstance(saved, str):
        return replace(row, problem=saved)
    if not len(saved.target):
        return replace(row, problem=f"{recall} was not saved with its target. Give --target, or use a manifest.")
    beside = json_beside_notes(recall) if recall.suffix.lower() in TARGET_SUFFIXES else json_beside(recall)
    return ManifestRow(row.cells | {"target_file": beside.as_posix()}, has_saved_target=True)


def _records(rows: list[ManifestRow], saved: list[Trial], use_targets: bool) -> list[dict[str, str]]:
    records: list[dict[str, str]] = [{} for _ in rows]
    anyone_is_named = any(each.singer for each in saved)
    days: dict[str, dict[date, int]] = defaultdict(dict)
    attempts = Counter[tuple[object, ...]]()
    in_time = sorted((each.started, place) for place, each in enumerate(saved) if each.started)
    for started, place in in_time:
        take = saved[place]
        singer = unicodedata.normalize("NFC", take.singer or (UNNAMED if anyone_is_named else ""))
        melody = take.melody or "" if use_targets else ""
        day = days[singer].setdefault(started.date(), len(days[singer]) + 1)
        same = singer, started.date(), take.target.tobytes() if use_targets else rows[place].cells["target_file"]
        records[place] = {"participant": singer, "melody": melody, "started": started.isoformat()}
        records[place] |= {"session": str(day), "attempt": str(attempts[same] + 1)}
        attempts[same] += not technical_faults(take.flags)
    return records
