"""The trials of a study, as a manifest lists them."""

import os
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.tabular.records import plain_name, read_records
from sungrecall.tables.files import unguard
from sungrecall.tables.ids import lookalike_ids
from sungrecall.tables.trials import participant_column

SETTINGS = {
    "start": "Seconds into the recording at which the trial starts. Its times count from there.",
    "end": "Seconds into the recording at which the trial ends.",
    "transpose": "Semitones added to the target when it was played.",
    "mode": "recall, along or long_note.",
    "latency": "Seconds of device delay taken off the sung times.",
    "profile": "The scoring profile that the manifest asked for. The one used is in provenance.",
    "tracker": "The pitch tracker that the manifest asked for. The one used is in provenance.",
    "any_sound": "Whether the manifest asked to keep every pitched sound. What was done is in provenance.",
    "from_note": "The first target note that was to be sung, counted from 1. The one used is in provenance.",
    "to_note": "The last target note that was to be sung. The one used is in provenance.",
    "allow_partial": "Whether the manifest asked to score only what was attempted. What was done is in provenance.",
    "target_track": "The target's MIDI track or part.",
}
FILES = {"target_file": "The target, as it was given.", "recall_file": "The recording, pitch track or note file."}
MAX_ROWS = 200_000


@dataclass(frozen=True, slots=True)
class ManifestRow:
    cells: dict[str, str]
    """As written, under the names that they have in trials.csv."""
    problem: str = ""
    target: Notes | None = field(default=None, compare=False)
    """The notes that a take was saved with, which stand in for its target's file."""

    def get(self, name: str) -> str | None:
        """A cell that we act on, or None if it is absent or marked as missing."""
        text = unguard(self.cells.get(name, ""))
        return None if text.lower() in ("", "na", "n/a", "nan", "null") else text


@dataclass(frozen=True)
class Manifest:
    folder: Path
    """What the rows' paths are relative to."""
    columns: dict[str, str]
    """Each column's meaning."""
    rows: list[ManifestRow]
    target: str | None = None
    """One target for every row, relative to the working folder."""
    inputs: tuple[Path, ...] = ()
    """The manifest, if there is one, which the output must not replace."""
    remarks: tuple[str, ...] = ()
    """What the user should know of how the rows were found."""

    def locate(self, name: str) -> Path:
        """A manifest made on Windows has backslashes, and a Mac may spell a name's accents in another way."""
        spellings = [name, name.replace("\\", "/")]
        spellings += [unicodedata.normalize(form, spellings[1]) for form in ("NFC", "NFD")]
        # Path's own methods raise for a name like ~take.wav, and for one that is too long.
        paths = [self.folder / os.path.expanduser(spelling) for spelling in spellings]  # noqa: PTH111
        return next(filter(os.path.exists, paths), paths[1])


def read_manifest(path: Path, target: str | None = None) -> Manifest:
    """`target` stands in for a target column."""
    renamed = {"target": "target_file", "recall": "recall_file"} | {name: f"input_{name}" for name in FILES}
    rows: list[ManifestRow] = []
    for _, cells in read_records(path, ["recall"] if target else ["target", "recall"], ["target", *SETTINGS]):
        if target and "target" in cells:
            raise InputError(f"{path} has a target column, so leave out --target.")
        named = {renamed.get(name, name): cell for name, cell in cells.items()}
        if singer := participant_column(named):
            named[singer] = unicodedata.normalize("NFC", named[singer])  # é is one letter, however it was stored
        rows.append(ManifestRow({"target_file": target} | named if target else named))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    meanings = FILES | SETTINGS
    columns = {name: meanings.get(name, "From the manifest.") for name in rows[0].cells}
    return Manifest(path.parent, columns, rows, target, inputs=(path,))


def with_participant(manifest: Manifest, column: str) -> Manifest:
    """With a copy of that column as `participant`. One that had the name gets the prefix `input_`."""
    chosen = next((name for name in manifest.columns if plain_name(name) == plain_name(column)), None)
    if chosen is None:
        raise InputError(
            f"There is no column '{column}' to name the participants. There are {', '.join(manifest.columns)}."
        )
    usual = participant_column(manifest.columns)
    if chosen == usual:
        return manifest

    def with_copy(cells: dict[str, str]) -> dict[str, str]:
        kept = {f"input_{name}" if name == usual else name: cell for name, cell in cells.items()}
        return {"participant": unicodedata.normalize("NFC", cells[chosen])} | kept

    columns = with_copy(manifest.columns) | {"participant": f"Who sang: a copy of {chosen}."}
    return replace(manifest, columns=columns, rows=[replace(row, cells=with_copy(row.cells)) for row in manifest.rows])


def warnings_of_ids(manifest: Manifest) -> list[str]:
    singer = participant_column(manifest.columns)
    labels = (row.cells[singer] for row in manifest.rows) if singer else ()
    return [f"Warning: the {text}" for text in lookalike_ids(labels)]
