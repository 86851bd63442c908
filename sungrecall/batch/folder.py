"""The trials of a study that is only a folder of recordings."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from scoring.errors import InputError
from sungrecall.batch.manifest import FILES, Row, Study
from sungrecall.formats.note_tables import has_note_header
from sungrecall.formats.recalls import AUDIO_SUFFIXES, MIDI_SUFFIXES, TABLE_SUFFIXES, TARGET_SUFFIXES

Words = tuple[str, ...]


def read_folder(folder: Path, target: str, out: Path) -> Study:
    """Every take under `folder`, against one target or against its namesake in a folder of targets."""
    matched = os.path.isdir(target)  # noqa: PTH112 (a typed melody may be too long for Path to ask about)
    targets = [path for path in _files(Path(target), out) if path.suffix.lower() in TARGET_SUFFIXES] if matched else []
    if matched and not targets:
        raise InputError(f"{target} holds no note, MIDI, MusicXML or ABC files.")
    by_name: dict[Words, list[Path]] = defaultdict(list)
    for path in targets:
        by_name[_words(path.stem)].append(path)

    rows = []
    for path in _takes(folder, out, {os.path.realpath(path) for path in [Path(target), *targets]}):
        recall = path.relative_to(folder)
        found = _namesakes(recall, by_name) if matched else []
        cells = {"target_file": target, "recall_file": recall.as_posix()}
        if not matched:
            rows.append(Row(cells))
        elif len(found) == 1:
            rows.append(
                Row(cells | {"target_file": Path(os.path.relpath(found[0].resolve(), folder.resolve())).as_posix()})
            )
        else:
            cause = " and ".join(path.name for path in found) + " both match" if found else "No target matches"
            rows.append(Row(cells | {"target_file": ""}, f"{cause} the name {recall}. Rename it, or use a manifest."))
    if not rows:
        raise InputError(f"{folder} holds no recordings, pitch tracks or note files.")
    return Study(folder, FILES, rows, None if matched else target)


def _files(folder: Path, out: Path) -> list[Path]:
    """In name order, without hidden files or what an earlier run wrote."""
    written = {out.resolve() / "tracks", out.resolve() / "notes.csv"}
    found = []
    for parent, folders, names in os.walk(folder):
        here = Path(parent).resolve()
        folders[:] = [name for name in folders if not name.startswith(".") and here / name not in written]
        if here != out.resolve() or here == folder.resolve():
            found += [Path(parent, name) for name in names if not name.startswith(".") and here / name not in written]
    return sorted(found)


def _takes(folder: Path, out: Path, targets: set[str]) -> list[Path]:
    """Recordings, and the pitch tracks and note files that are not the companions of a recording."""
    files = [path for path in _files(folder, out) if os.path.realpath(path) not in targets]
    recordings = {path for path in files if path.suffix.lower() in AUDIO_SUFFIXES}
    stems = {path.with_suffix("") for path in recordings}

    def is_take(path: Path) -> bool:
        if path.with_suffix("") in stems or path.with_suffix("").with_suffix("") in stems:
            return False
        if path.suffix.lower() in TABLE_SUFFIXES:
            ours = path.name in ("trials.csv", "dictionary.csv", "participants.csv", "manifest.csv")
            return not ours and (not recordings or has_note_header(path))
        return not recordings and path.suffix.lower() in MIDI_SUFFIXES

    return [path for path in files if path in recordings or is_take(path)]


def _namesakes(recall: Path, by_name: dict[Words, list[Path]]) -> list[Path]:
    """The targets whose names stand as whole words in the file's name or, failing that, in a folder's above it."""
    for name in (recall.stem, *reversed(recall.parent.parts)):
        words = _words(name)
        spans = [(a, b) for b in range(len(words) + 1) for a in range(b) if words[a:b] in by_name]
        widest = [(a, b) for a, b in spans if not any(c <= a and b <= d and d - c > b - a for c, d in spans)]
        if widest:
            return sorted({path for a, b in widest for path in by_name[words[a:b]]})
    return []


def _words(name: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))
