"""A command's files, drafted under hidden names and then put in place together.

What happens to a file that is in the way:

    we wrote it and it is unchanged, or it is empty, or it equals the new one    replaced
    we wrote it and it was changed or write-protected, or it looks like ours     set aside, with a message
    anything else, and any input of the command                                  the command is refused

Only a kill in the instant of the exchange can leave some files absent, and it never leaves files of two runs.
"""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from filelock import FileLock, Timeout

from realtime.disk import blaming, draft_beside, drafts_in, open_draft, sync_folders
from scoring.errors import InputError
from sungrecall.formats.digests import file_sha256
from sungrecall.output.aside import announce, new_folder_aside
from sungrecall.output.ledger import Ledger

PRIVATE = ".sungrecall"
"""The hidden folder for the lock, and for whatever else a command keeps between runs."""
OPENING_BYTES = 100_000
"""Enough of a file to hold the longest header of a table."""


def begins_like(path: Path, pattern: bytes) -> bool:
    """Whether the regular expression is found near the top of the file."""
    with path.open("rb") as file:
        return bool(re.search(pattern, file.read(OPENING_BYTES)))


def _is_protected(path: Path) -> bool:
    """Someone who makes a file read-only means to keep it."""
    return not path.stat().st_mode & stat.S_IWUSR


class Output:
    """Use it in a `with` block: drafts that were not published by its end are deleted.

    Names are relative to `folder`, with `/` between their parts. `looks_ours` recognises output that is in no ledger,
    such as a copy or older output. It decides only between setting a file aside and refusing, so it may be loose.
    """

    def __init__(
        self, folder: Path, command: str, looks_ours: Callable[[Path], bool], *, inputs: Iterable[Path] = ()
    ) -> None:
        self.folder, self._command, self._looks_ours = folder, command, looks_ours
        self._inputs = {os.path.realpath(path) for path in inputs}
        self._ledger = Ledger(folder, command)
        self._drafts: dict[str, Path] = {}
        self._standing: dict[str, str] = {}
        """The digests of files that are already as they should be."""
        self._to_delete: set[str] = set()
        self._to_set_aside: set[str] = set()
        self._aside: Path | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    @contextmanager
    def alone(self, subfolders: Iterable[str] = ()) -> Iterator[None]:
        """Keep other runs out, and delete the drafts of any that was killed. The system frees a dead run's lock."""
        (self.folder / PRIVATE).mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.folder / PRIVATE / "lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"Another batch or export is writing to {self.folder}. Wait for it, or choose another --out."
                ) from None
            self.delete_dead_drafts(subfolders)
            yield

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        """For a command whose runs may share a folder: each drafts and publishes while the others wait."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / PRIVATE).mkdir(exist_ok=True)
        with FileLock(self.folder / PRIVATE / f"{self._command}.lock"):
            self._ledger.catch_up()
            try:
                yield
            finally:
                self.discard()

    def delete_dead_drafts(self, subfolders: Iterable[str] = ()) -> None:
        """Only while `alone` or `in_turn`, when any draft is that of a run that was killed."""
        for subfolder in ("", *subfolders):
            for draft in drafts_in(self.folder / subfolder, self._command):
                draft.unlink()

    def check(self, names: Iterable[str]) -> None:
        """Refuse, before the work begins, names that could not be written at its end."""
        for name in names:
            path = self.folder / name
            if not os.path.lexists(path):
                continue
            if os.path.realpath(path) in self._inputs:
                raise InputError(f"{path} is an input of this command, and would be overwritten. Write elsewhere.")
            if not path.is_file() or not (self.once_wrote(name) or not path.stat().st_size or self._looks_ours(path)):
                raise InputError(
                    f"{path} is not a file that `sungrecall {self._command}` wrote, and would be lost. "
                    "Move it, or write elsewhere."
                )

    def once_wrote(self, name: str) -> bool:
        return bool(self._ledger.digests(name))

    def earlier_names(self) -> list[str]:
        """Of every file that this command has written here, whether or not it is still there."""
        return self._ledger.names()

    def ever_held(self, name: str, digest: str) -> bool:
        """Whether this command has written that content under that name."""
        return digest in self._ledger.digests(name)

    def is_unchanged(self, name: str) -> bool:
        """Whether the file is exactly as this command wrote it."""
        path = self.folder / name
        return self.once_wrote(name) and path.is_file() and file_sha256(path) in self._ledger.digests(name)

    def may_replace(self, name: str) -> bool:
        """Whether the file is as this command wrote it, and its user has not write-protected it."""
        return self.is_unchanged(name) and not _is_protected(self.folder / name)

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        """Draft a file. Nothing under its name is touched until `publish`."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = draft_beside(path, self._command)
        with open_draft(draft, path) as file:
            yield file
        if name in self._drafts:
            self._drafts[name].unlink()
        self._drafts[name] = draft

    def write(self, name: str, content: str | bytes) -> None:
        with self.open(name) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)

    def copy(self, source: Path, name: str) -> None:
        """A copy that is already there takes no more room. One that differs may be the better one, so it is kept."""
        path = self.folder / name
        if path.is_file() and (digest := file_sha256(path)) == file_sha256(source):
            self._standing[name] = digest
            return
        with source.open("rb") as original, self.open(name) as file:
            shutil.copyfileobj(original, file)
        self.set_aside(name)

    def keep(self, name: str) -> None:
        """Leave a file of an earlier run as it is, and count it as this run's."""
        self._standing[name] = file_sha256(self.folder / name)

    def retire(self, name: str) -> None:
        """Earlier output that is no longer true goes when the new is published. A user's file of that name stays."""
        path = self.folder / name
        is_inside = not Path(name).is_absolute() and ".." not in Path(name).parts  # the name may be stored text
        if not is_inside or not path.is_file() or os.path.realpath(path) in self._inputs:
            return
        if self.may_replace(name):
            self._to_delete.add(name)
        elif self._looks_ours(path):
            self._to_set_aside.add(name)

    def set_aside(self, name: str) -> None:
        """Move a file out of the way on publishing, even if it is ours and unchanged."""
        if (self.folder / name).is_file():
            self._to_set_aside.add(name)

    def erase(self, name: str) -> None:
        """Delete a file on publishing, with no questions asked."""
        if (self.folder / name).is_file():
            self._to_delete.add(name)

    def drafted_names(self) -> list[str]:
        return list(self._drafts)

    def has(self, name: str) -> bool:
        """Whether the name is part of what is about to be published."""
        return name in self._drafts or name in self._standing

    def publish(self) -> list[str]:
        """Put every draft in place or, if any can't be, none. Return the names that were set aside."""
        self.check(self._drafts)
        digests = {name: file_sha256(draft) for name, draft in self._drafts.items()}
        for name, digest in digests.items():
            if (self.folder / name).exists() and name not in self._to_set_aside:
                is_spare = name in self._to_delete or self._is_spare(name, digest)
                (self._to_delete if is_spare else self._to_set_aside).add(name)
        self._ledger.add(digests | self._standing)
        set_aside = sorted(self._to_set_aside)
        self._swap()
        self.discard()
        if self._aside and set_aside:
            announce(set_aside, self._aside)
        return set_aside

    def publish_if_new(self, name: str) -> bool:
        """Put one draft in place ahead of the rest, unless that would replace anything."""
        if os.path.lexists(path := self.folder / name):
            return False
        self._ledger.add({name: file_sha256(self._drafts[name])})
        with blaming(path):
            self._drafts[name].replace(path)
        del self._drafts[name]
        return True

    def discard(self) -> None:
        """Forget all that has not been published."""
        for draft in self._drafts.values():
            draft.unlink(missing_ok=True)
        for pending in (self._drafts, self._standing, self._to_delete, self._to_set_aside):
            pending.clear()

    def _is_spare(self, name: str, new_digest: str) -> bool:
        path = self.folder / name
        present = file_sha256(path)
        is_ours = self.ever_held(name, present) and not _is_protected(path)
        return is_ours or present == new_digest or not path.stat().st_size

    def _swap(self) -> None:
        """All the old files leave before a new one arrives, so that even a kill never leaves tables of two runs."""
        deleted = {name: draft_beside(self.folder / name, self._command) for name in sorted(self._to_delete)}
        kept = {name: self._place_aside(name) for name in sorted(self._to_set_aside)}
        with ExitStack() as undo:

            def move(source: Path, destination: Path, name: str) -> None:
                with blaming(self.folder / name):  # on Windows, a table that is open in Excel can't be moved
                    source.replace(destination)
                undo.callback(destination.replace, source)

            for name, destination in (deleted | kept).items():
                move(self.folder / name, destination, name)
            for name, draft in self._drafts.items():
                move(draft, self.folder / name, name)
            undo.pop_all()
        sync_folders(*{path.parent for path in [*self._drafts.values(), *kept.values()]})
        for path in deleted.values():
            path.unlink(missing_ok=True)

    def _place_aside(self, name: str) -> Path:
        self._aside = self._aside or new_folder_aside(self.folder)
        (self._aside / name).parent.mkdir(parents=True, exist_ok=True)
        return self._aside / name
