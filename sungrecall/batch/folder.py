"""The trials of a study that is only a folder of recordings."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from scoring.errors import InputError
from sungrecall.batch.lessons import with_saved_records
from sungrecall.batch.manifest import FILES, Manifest, ManifestRow
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.recalls import ANALYSIS_SUFFIXES, MIDI_SUFFIXES, TABLE_SUFFIXES, TARGET_SUFFIXES
from sungrecall.formats.tabular.note_tables import has_note_header
from sungrecall.messages import first_few
from sungrecall.output import is_folder_aside
from sungrecall.trial.saved import json_beside, json_beside_notes

Words = tuple[str, ...]
TABLES_OF_A_STUDY = (
    *("trials.csv", "dictionary.csv", "participants.csv", "manifest.csv", "target_verdicts.csv"),
    *("abilities.csv", "items.csv", "singers.csv", "item_notes.csv", "comparisons.csv"),
)
OUTPUT_NAMES = (
    *("trials.csv", "notes.csv", "participants.csv", "dictionary.csv"),
    *("trials.parquet", "notes.parquet", "participants.parquet", "tracks", "reports", "index.html"),
    *("target_verdicts.csv", "target_verdicts.parquet"),
)
COMPANIONS_NAMED = 10


def read_folder(folder: Path, target: str | None, out: Path) -> Manifest:
    """Every take under `folder`, against one target, its namesake in a folder of targets, or else the one it saved."""
    return with_saved_records(_read_folder(folder, target or "", out), use_targets=not target)


def _read_folder(folder: Path, target: str, out: Path) -> Manifest:
    matched = os.path.isdir(target)  # noqa: PTH112 (a typed melody may be too long for Path to ask about)
    targets = (
        [path for path in files_under(Path(target), out) if path.suffix.lower() in TARGET_SUFFIXES] if matched else []
    )
    if matched and not targets:
        raise InputError(f"{target} holds no note, MIDI, MusicXML, ABC or kern files.")
    by_name: dict[Words, list[Path]] = defaultdict(list)
    for path in targets:
        by_name[words_in(path.stem)].append(path)

    not_takes = {os.path.realpath(path) for path in [Path(target), *targets]}
    files = [path for path in files_under(folder, out) if os.path.realpath(path) not in not_takes]
    takes = _takes(files)
    rows = []
    for path in takes:
        recall = path.relative_to(folder)
        found = namesakes(recall, by_name) if matched else []
        cells = {"target_file": target, "recall_file": recall.as_posix()}
        if not matched:
            rows.append(ManifestRow(cells))
        elif len(found) == 1:
            rows.append(
                ManifestRow(
                    cells | {"target_file": Path(os.path.relpath(found[0].resolve(), folder.resolve())).as_posix()}
                )
            )
        else:
            cause = " and ".join(path.name for path in found) + " both match" if found else "No target matches"
            rows.append(
                ManifestRow(cells | {"target_file": ""}, f"{cause} the name {recall}. Rename it, or use a manifest.")
            )
    if not rows:
        raise InputError(f"{folder} holds no recordings, pitch tracks or note files.")
    return Manifest(folder, FILES, rows, None if matched else target or None, remarks=_left_out(files, takes))


def files_under(folder: Path, out: Path) -> list[Path]:
    """In name order, without hidden files or what an earlier run wrote. A folder that was not entered counts too."""
    written = {out.resolve() / name for name in OUTPUT_NAMES}
    found: list[Path] = []
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        here = Path(parent).resolve()
        folders[:] = [name for name in folders if _is_shown(here / name, written) and not is_folder_aside(here / name)]
        links = [name for name in folders if (here / name).is_symlink()]
        if here != out.resolve() or here == folder.resolve():
            found += [Path(parent, name) for name in [*names, *links] if _is_shown(here / name, written)]
    return sorted([*found, *(Path(error.filename) for error in closed)])


def _is_shown(path: Path, written: set[Path]) -> bool:
    return not path.name.startswith(".") and path not in written


def _takes(files: list[Path]) -> list[Path]:
    """Recordings, and the pitch tracks and note files that are not their companions.

    Praat's and MATLAB's files are takes only where there are no others, as they most often accompany one.
    """
    recordings = set(filter(is_recording, files))
    stems = {path.with_suffix("") for path in recordings}

    def is_take(path: Path) -> bool:
        if _is_companion(path, stems):
            return False
        if path.suffix.lower() in TABLE_SUFFIXES:
            return path.name not in TABLES_OF_A_STUDY and (not recordings or has_note_header(path))
        return not recordings and path.suffix.lower() in MIDI_SUFFIXES

    takes = [path for path in files if path in recordings or is_take(path)]
    return takes or [path for path in files if path.suffix.lower() in ANALYSIS_SUFFIXES]


def _is_companion(path: Path, stems: set[Path]) -> bool:
    """As a.json and a.f0.csv are of a.wav."""
    return path.with_suffix("") in stems or path.with_suffix("").with_suffix("") in stems


def _left_out(files: list[Path], takes: list[Path]) -> tuple[str, ...]:
    """A line for each file that may have been meant as a take. The JSON beside a take is used, so it has none."""
    used = {*takes, *map(json_beside, takes), *map(json_beside_notes, takes)}
    stems = {path.with_suffix("") for path in takes}
    unused = [path for path in files if path not in used]
    companions = [path for path in unused if _is_companion(path, stems) and not path.is_dir()]
    lines = [f"Left out {path}: {_why_no_take(path)}." for path in sorted(set(unused) - set(companions))]
    if companions:
        lines.append(f"Left out, since a take has the same name: {first_few(companions, COMPANIONS_NAMED)}.")
    return tuple(lines)


def _why_no_take(path: Path) -> str:
    if path.is_dir():
        return "it is a link to a folder, or a folder that can't be opened"
    if path.suffix.lower() in TARGET_SUFFIXES | ANALYSIS_SUFFIXES:
        return "if it is a take, list it in a manifest"
    return "it is no recording that can be read"


def namesakes(recall: Path, by_name: dict[Words, list[Path]]) -> list[Path]:
    """The targets whose names stand as whole words in the file's name or, failing that, in a folder's above it."""
    for name in (recall.stem, *reversed(recall.parent.parts)):
        words = words_in(name)
        spans = [(a, b) for b in range(len(words) + 1) for a in range(b) if words[a:b] in by_name]
        widest = [(a, b) for a, b in spans if not any(c <= a and b <= d and d - c > b - a for c, d in spans)]
        if widest:
            return sorted({path for a, b in widest for path in by_name[words[a:b]]})
    return []


def words_in(name: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))
