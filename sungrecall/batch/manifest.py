"""The trials of a study, as a manifest lists them."""

import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.tabular.records import read_records
from sungrecall.tables.files import unguard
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
    return Manifest(path.parent, columns, rows, target, inputs=(path,), remarks=_lookalike_ids(rows))


def _lookalike_ids(rows: list[ManifestRow]) -> tuple[str, ...]:
    """Some services issue IDs in which case matters, so these are pointed out and not merged."""
    singer = participant_column(rows[0].cells)
    spellings: dict[str, set[str]] = defaultdict(set)
    for label in {row.cells[singer] for row in rows} if singer else ():
        visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
        spellings[visible.replace(" ", "").casefold()].add(label)
    return tuple(
        f"Warning: the participants {' and '.join(map(repr, labels))} differ only in letter case or spacing. "
        "They are counted as different people. If they are one, spell the ID in one way."
        for labels in sorted(map(sorted, spellings.values()))
        if len(labels) > 1
    )
