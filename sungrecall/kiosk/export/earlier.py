"""What becomes of the files of an earlier export that the new one does not write again."""

import re
from pathlib import Path

from sungrecall.formats.digests import file_sha256
from sungrecall.kiosk.store.folder import Database, DataFolder
from sungrecall.messages import tell
from sungrecall.output import Output, begins_like

MARKER = "export.json"
MARKER_CONTENT = rb'^\{"format_version": 1, "version": "[^"]+", "exported": "[^"]+"\}\s*$'
TAKE_FILE = re.compile(r"audio/(\d{6,})\.(wav|json)")
OTHER_FILE = re.compile(r"targets/\d{4,}\.csv|(study|profile)-\d+\.toml|manifest\.csv")


def holds_an_export(folder: Path) -> bool:
    return (folder / MARKER).is_file() and begins_like(folder / MARKER, MARKER_CONTENT)


class EarlierExport:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._exists = holds_an_export(out)

    def may_have_written(self, path: Path) -> bool:
        """Version 0.1 kept no ledger, but always left its marker."""
        return self._exists

    def clear_away(self, folder: DataFolder, db: Database, output: Output) -> None:
        """Call it once the new export is drafted. A recording goes only if it was withdrawn or the study has it too."""
        is_unrecorded = self._exists and not output.is_unchanged(MARKER)
        if self._exists:
            output.erase(MARKER)
        owners = dict(db.execute("SELECT takes.id, participant FROM takes JOIN sessions ON sessions.id = session"))
        (last_take,) = db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'takes'").fetchone()

        def is_withdrawn(take: int) -> bool:
            return take not in owners and take <= (last_take or 0)  # a take's number is never used twice

        def is_last_copy(take: int, recording: Path) -> bool:
            original = folder.audio(owners[take], take) if take in owners else None
            return recording.is_file() and not (original and _are_same(recording, original))

        last_copies = []
        for name in self._names():
            if output.has(name) or not (is_unrecorded or output.once_wrote(name)):
                continue
            path, take_file = self._out / name, TAKE_FILE.fullmatch(name)
            if take_file and is_withdrawn(int(take_file[1])):
                output.erase(name)
            elif take_file and is_last_copy(int(take_file[1]), path.with_suffix(".wav")):
                output.keep(name)
                last_copies += [path] if path.suffix == ".wav" else []
            elif path.suffix == ".wav":
                output.erase(name)
            else:
                output.retire(name)
        if last_copies:
            more = f" and {len(last_copies) - 1:,} more" if len(last_copies) > 1 else ""
            tell(f"Kept from an earlier export, since {folder.path} has no such recording: {last_copies[0]}{more}.")

    def _names(self) -> list[str]:
        paths = [*self._out.glob("*"), *self._out.glob("audio/*"), *self._out.glob("targets/*")]
        names = sorted(path.relative_to(self._out).as_posix() for path in paths if path.is_file())
        return [name for name in names if TAKE_FILE.fullmatch(name) or OTHER_FILE.fullmatch(name)]


def _are_same(copy: Path, original: Path) -> bool:
    try:
        return file_sha256(copy) == file_sha256(original)
    except FileNotFoundError:
        return False
