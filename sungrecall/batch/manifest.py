"""The trials of a study, as a manifest lists them."""

import os
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from sungrecall.batch.output import unguard
from sungrecall.formats.records import read_records

SETTINGS = {
    "start": "Seconds into the recording at which the trial starts. Its times count from there.",
    "end": "Seconds into the recording at which the trial ends.",
    "transpose": "Semitones added to the target when it was played.",
    "mode": "recall, along or long_note.",
    "latency": "Seconds of device delay taken off the sung times.",
    "profile": "The scoring profile that the manifest asked for. The one used is in provenance.",
    "tracker": "The pitch tracker that the manifest asked for. The one used is in provenance.",
    "target_track": "The target's MIDI track or part.",
}
FILES = {"target_file": "The target, as it was given.", "recall_file": "The recording, pitch track or note file."}
MAX_ROWS = 200_000


@dataclass(frozen=True, slots=True)
class Row:
    cells: dict[str, str]
    """As written, under the names that they have in trials.csv."""
    problem: str = ""

    def get(self, name: str) -> str | None:
        """A cell that we act on, or None if it is absent or marked as missing."""
        text = unguard(self.cells.get(name, ""))
        return None if text.lower() in ("", "na", "n/a", "nan", "null") else text


@dataclass(frozen=True)
class Study:
    folder: Path
    """What the rows' paths are relative to."""
    columns: dict[str, str]
    """Each column's meaning."""
    rows: list[Row]
    target: str | None = None
    """One target for every row, relative to the working folder."""

    def locate(self, name: str) -> Path:
        """A manifest made on Windows has backslashes."""
        path = self.folder / os.path.expanduser(name)  # noqa: PTH111 (Path's own raises for a name like ~take.wav)
        return path if os.path.exists(path) else self.folder / name.replace("\\", "/")  # noqa: PTH110


def read_manifest(path: Path, target: str | None = None) -> Study:
    """`target` stands in for a target column."""
    renamed = {"target": "target_file", "recall": "recall_file"} | {name: f"input_{name}" for name in FILES}
    rows: list[Row] = []
    for _, cells in read_records(path, ["recall"] if target else ["target", "recall"], ["target", *SETTINGS]):
        if target and "target" in cells:
            raise InputError(f"{path} has a target column, so leave out --target.")
        named = {renamed.get(name, name): cell for name, cell in cells.items()}
        rows.append(Row({"target_file": target} | named if target else named))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    meanings = FILES | SETTINGS
    return Study(path.parent, {name: meanings.get(name, "From the manifest.") for name in rows[0].cells}, rows, target)
