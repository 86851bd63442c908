"""What becomes of the files of an earlier export that the new one does not write again.

- The recordings and rows of someone who has been deleted are erased, even from files that were edited or set aside.
- A recording that the data folder has lost stays, as it may be the last copy.
- A table that was changed is set aside. Each later export names its folder if it has IDs that the study lacks, or
  none that can be read.
- The export of another data folder is set aside whole.
"""

import re
from functools import cache
from pathlib import Path

from sungrecall.formats.digests import file_sha256
from sungrecall.messages import first_few, tell
from sungrecall.output import Output, begins_like, is_folder_aside
from sungrecall.study.export.withdrawn import erase_rows, has_strangers, withdrawn_ids
from sungrecall.study.store.folder import Database, DataFolder
from sungrecall.study.store.sessions import all_sessions
from sungrecall.tables.files import EXPORT_MARKER

MARKER_CONTENT = rb'^\{"format_version": 1, "version": "[^"]+", "exported": "[^"]+"\}\s*$'
TAKE_FILE = re.compile(r"audio/(\d{6,})\.(wav|json|csv|notes\.json)")
OTHER_FILE = re.compile(r"targets/\d{4,}\.csv|(study|profile)-\d+\.toml|manifest\.csv")


class _Originals:
    """The data folder's recordings, by take number."""

    def __init__(self, folder: DataFolder, db: Database) -> None:
        owners = db.execute("SELECT takes.id, participant FROM takes JOIN sessions ON sessions.id = session")
        self._paths = {take: folder.audio(participant, take) for take, participant in owners}
        self.last_take = db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'takes'").fetchone()[0] or 0

    def is_withdrawn(self, take: int) -> bool:
        return take not in self._paths and take <= self.last_take  # a take's number is never used twice

    def digest(self, take: int) -> str | None:
        try:
            return file_sha256(self._paths[take])
        except (KeyError, FileNotFoundError):
            return None


class EarlierExport:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._exists = (out / EXPORT_MARKER).is_file() and begins_like(out / EXPORT_MARKER, MARKER_CONTENT)
        self._staying: set[str] = set()

    def may_have_written(self, path: Path) -> bool:
        """Version 0.1 kept no ledger, but always left its marker."""
        return self._exists

    def clear_away(self, folder: DataFolder, db: Database, output: Output) -> None:
        """Call it once the new export is drafted. A recording goes only if it was withdrawn or the study has it too."""
        originals = _Originals(folder, db)
        self._staying = {session.label for session in all_sessions(db)}
        is_unrecorded = self._exists and not output.is_unchanged(EXPORT_MARKER)
        names = [name for name in _export_files(self._out) if is_unrecorded or output.once_wrote(name)]
        if self._is_of_another_folder(names, originals, output):
            for name in {*names, *output.drafted_names()}:
                output.set_aside(name)
            return
        if self._exists:
            output.erase(EXPORT_MARKER)
        self._erase_withdrawn_voices_aside(originals, output)
        self._erase_withdrawn_rows(db, output)

        @cache  # a recording and its JSON both ask
        def is_last_copy(recording: Path, take: int) -> bool:
            return recording.is_file() and file_sha256(recording) != originals.digest(take)

        last_copies = []
        for name in (name for name in names if not output.has(name)):
            path, take = self._out / name, _take_number(name)
            recording = path.with_suffix(".wav")
            if take and originals.is_withdrawn(take):
                output.erase(name)
            elif take and is_last_copy(recording, take):
                output.keep(name)
                last_copies += [path] if path == recording else []
            elif path == recording:
                output.erase(name)
            else:
                output.retire(name)
        if last_copies:
            named = first_few(last_copies, 1)
            tell(f"Kept from an earlier export, since {folder.path} has no such recording: {named}.")

    def remind_of_tables_aside(self) -> None:
        tables = (table for folder in self._folders_aside() for table in folder.glob("*.csv"))
        if folders := dict.fromkeys(str(table.parent) for table in tables if has_strangers(table, self._staying)):
            tell(f"Check and delete {', '.join(folders)}: tables there may hold rows of people who have withdrawn.")

    def _is_of_another_folder(self, names: list[str], originals: _Originals, output: Output) -> bool:
        """Every data folder numbers its takes from 1, so only the recordings can tell. One in common settles it."""
        differs = False
        for name in names:
            if name.endswith(".wav") and (take := _take_number(name)):
                digest = originals.digest(take)
                if digest and (output.ever_held(name, digest) or digest == file_sha256(self._out / name)):
                    return False
                differs |= digest is not None or take > originals.last_take
        return differs

    def _erase_withdrawn_voices_aside(self, originals: _Originals, output: Output) -> None:
        for folder in self._folders_aside():
            if not (folder / EXPORT_MARKER).exists():  # with one, it is the whole export of another data folder
                for name in _export_files(folder):
                    if (take := _take_number(name)) and originals.is_withdrawn(take):
                        output.erase(f"{folder.name}/{name}")

    def _erase_withdrawn_rows(self, db: Database, output: Output) -> None:
        """From the tables that were set aside, and from those that are about to be."""
        aside = [table for folder in self._folders_aside() for table in folder.glob("*.csv")]
        in_the_way = [name for name in output.drafted_names() if name.endswith(".csv") and (self._out / name).is_file()]
        lists = [table for table in [*aside, *map(self._out.joinpath, in_the_way)] if table.name == "sessions.csv"]
        if withdrawn := withdrawn_ids(db, lists):
            to_be_kept = [self._out / name for name in in_the_way if not output.may_replace(name)]
            for table in [*aside, *to_be_kept]:
                if table.parent == self._out or not (table.parent / EXPORT_MARKER).exists():
                    erase_rows(table, withdrawn, self._staying)

    def _folders_aside(self) -> list[Path]:
        return sorted(filter(is_folder_aside, self._out.iterdir()))


def _export_files(folder: Path) -> list[str]:
    """Those whose number or presence can differ from one export to the next."""
    paths = [*folder.glob("*"), *folder.glob("audio/*"), *folder.glob("targets/*")]
    names = sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return [name for name in names if TAKE_FILE.fullmatch(name) or OTHER_FILE.fullmatch(name)]


def _take_number(name: str) -> int | None:
    found = TAKE_FILE.fullmatch(name)
    return int(found[1]) if found else None
