"""The trials of a study, as a manifest lists them."""

import os
import re
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.batch.jspsych import is_jspsych_export, sung_trials
from sungrecall.formats.limits import check_limit
from sungrecall.formats.recalls import AUDIO_SUFFIXES
from sungrecall.formats.recordings.encoded import from_base64, is_base64
from sungrecall.formats.tabular.missing import SPREADSHEET_ERRORS
from sungrecall.formats.tabular.records import plain_name, read_records
from sungrecall.tables.files import EXPORT_MARKER, unguard
from sungrecall.tables.ids import lookalike_ids
from sungrecall.tables.trials import participant_column
from sungrecall.trial.cells import from_cell, takes_any_text
from sungrecall.trial.settings import RECORDED, SETTINGS, nearest_setting
from sungrecall.trial.trial import checked_trial

SETTING_COLUMNS = {name: field for name, field in SETTINGS.items() if name in RECORDED}
"""Those of what was played bear on no score, and pass through like the user's own."""
FILES = {"target_file": "The target, as it was given.", "recall_file": "The recording, pitch track or note file."}
RECORDINGS = {"stimulus", "backing"}
OF_OUR_TABLES = ("target_file", "recall_file", "started")
RENAMED = {"target": "target_file", "recall": "recall_file"} | {name: f"input_{name}" for name in FILES}
PSYCHOPY_COLUMN = re.compile(r"expName|psychopyVersion|(.+\.)?this(Rep|Trial)?N")
"""Its table has a row for each screen of instructions too."""
MAX_ROWS = 200_000


@dataclass(frozen=True, slots=True)
class ManifestRow:
    cells: dict[str, str]
    """As written, under the names that they have in trials.csv."""
    problem: str = ""
    has_saved_target: bool = False
    """Whether the notes that its take was saved with stand in for a target's file."""
    unpacked: Path | None = None
    """Its recording, if that was inside the manifest."""

    def get(self, name: str) -> str | None:
        """A cell that we act on, or None if it is absent or marked as missing."""
        text = unguard(self.cells.get(name, ""))
        return None if text.lower() in ("", "na", "n/a", "nan", "null") or text in SPREADSHEET_ERRORS else text

    @property
    def has_no_answer(self) -> bool:
        """As `split` writes such a trial. Where there are no cuts, a blank recall may be a lost recording."""
        return all(self.cells.get(name) == "" for name in ("recall_file", "start", "end"))

    def settings(self) -> dict[str, Any]:
        """A `stimulus` or `backing` that is not a recording is the user's own label for one."""
        cells = {name: text for name in self.cells if name in SETTING_COLUMNS and (text := self.get(name))}
        for role in RECORDINGS:
            if Path(cells.get(role, "")).suffix.lower() not in AUDIO_SUFFIXES:
                cells.pop(role, None)
        if "tracker" in cells:
            cells["tracker"] = cells["tracker"].lower()
        return {name: from_cell(name, SETTINGS[name], text) for name, text in cells.items()}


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


@contextmanager
def open_manifest(path: Path, target: str | None) -> Iterator[Manifest]:
    """A manifest, or jsPsych's data. The recordings in that are unpacked for as long as the block lasts."""
    if not is_jspsych_export(path):
        yield read_manifest(path, target)
        return
    with tempfile.TemporaryDirectory(prefix="sungrecall-") as scratch:
        (folder := Path(scratch, path.stem)).mkdir()
        yield _read_jspsych(path, target, folder)


def read_manifest(path: Path, target: str | None = None) -> Manifest:
    """`target` stands in for a target column."""
    required, known = ["recall"] if target else ["target", "recall"], ["target", *SETTING_COLUMNS]
    records = [cells for _, cells in read_records(path, required, known, most=(MAX_ROWS, "rows. Split it"))]
    if path.with_name(EXPORT_MARKER).is_file():  # what we wrote is guarded, and will be again
        records = [{name: unguard(cell) for name, cell in cells.items()} for cells in records]
    is_log = not target or any(PSYCHOPY_COLUMN.fullmatch(name) for cells in records[:1] for name in cells)
    rows = [_row(cells, target, path) for cells in records]
    trials = [row for row in rows if not is_log or row.get("recall_file") or (not target and row.get("target_file"))]
    skipped = len(rows) - len(trials)
    remarks = [f"Left out {skipped:,} of the rows, which name no target and no recall."] if skipped else []
    if silent := sum(row.has_no_answer for row in trials):
        remarks.append(f"{silent:,} of the rows have a target and no answer, which scores as silence.")
    return _manifest(path, trials, target, remarks)


def _read_jspsych(path: Path, target: str | None, folder: Path) -> Manifest:
    known, rows = ["target", *SETTING_COLUMNS], []
    for number, cells, response in sung_trials(path):
        named = {plain_name(name) if plain_name(name) in known else name: cell for name, cell in cells.items()}
        if target and not named.get("target"):
            named.pop("target", None)
        row = _row(named | {"recall": f"{path.name}, trial {number}"}, target, path)
        try:
            if not is_base64(response):
                raise InputError(f"Trial {number} of {path} has no recording in its response.")
            (recording := folder / f"trial-{number}").write_bytes(from_base64(response, f"Trial {number} of {path}"))
            rows.append(replace(row, unpacked=recording))
        except InputError as error:
            rows.append(replace(row, problem=str(error)))
        check_limit(len(rows), MAX_ROWS, "recordings. Split it", path)
    if not rows:
        raise InputError(f"{path} has no trial with a recording in its `response`.")
    if not any(row.get("target_file") for row in rows):
        raise InputError(
            f"{path} does not say what was to be sung. Give --target, or each trial a `target` in its data."
        )
    empty = dict.fromkeys((name for row in rows for name in row.cells), "")
    return _manifest(path, [replace(row, cells=empty | row.cells) for row in rows], target, [])


def _row(cells: dict[str, str], target: str | None, path: Path) -> ManifestRow:
    if target and "target" in cells:
        raise InputError(f"{path} has a target column, so leave out --target.")
    named = {RENAMED.get(name, name): cell for name, cell in cells.items()}
    if singer := participant_column(named):
        named[singer] = unicodedata.normalize("NFC", named[singer])  # é is one letter, however it was stored
    return ManifestRow({"target_file": target} | named if target else named)


def _manifest(path: Path, rows: list[ManifestRow], target: str | None, remarks: list[str]) -> Manifest:
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    meanings = FILES | {name: f"As the manifest says. {field.description}" for name, field in SETTING_COLUMNS.items()}
    columns = {name: meanings.get(name, "From the manifest.") for name in rows[0].cells}
    return Manifest(path.parent, columns, rows, target, (path,), (*remarks, *_misspelt_columns(path, rows)))


def _misspelt_columns(path: Path, rows: list[ManifestRow]) -> Iterator[str]:
    """A remark on each that is nearly a setting's name. If its values suit that setting too, it raises instead."""
    header = rows[0].cells
    for column in header:
        meant = None if column in SETTINGS or column in OF_OUR_TABLES else nearest_setting(plain_name(column))
        if meant is None or meant not in SETTING_COLUMNS or meant in header:
            continue
        message = f"{path} has a column `{column}`, which is no setting. Did you mean `{meant}`?"
        cells = {text for row in rows if (text := row.get(column))}
        if cells and not takes_any_text(SETTINGS[meant]) and all(_suits(meant, text) for text in cells):
            raise InputError(f"{message} If it is your own, give it another name.")
        yield f"{message} It was only passed through."


def _suits(setting: str, text: str) -> bool:
    try:
        checked_trial({setting: from_cell(setting, SETTINGS[setting], text)})
    except InputError:
        return False
    return True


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
