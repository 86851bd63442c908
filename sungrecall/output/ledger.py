"""The record of what was written into a folder, which tells our files from the user's.

It lists each file's name and SHA-256, and may be moved with the folder or deleted. Without it, as after version 0.1.0,
which kept none, earlier output that differs from the new is set aside.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from realtime.disk import blaming, sync_file

NAME = ".sungrecall-written"


class Ledger:
    """A line of JSON for each file: the command, the file's name within the folder, and its SHA-256.

    Lines are only ever added, before their files appear, so runs side by side need no lock and a kill needs no repair.
    A line that is lost or damaged costs nothing: its file is then treated as the user's.
    """

    def __init__(self, folder: Path, command: str) -> None:
        self._path, self._command = folder / NAME, command
        self._digests: dict[str, set[str]] = {}
        self._bytes_read = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Read what other runs have added."""
        if not self._path.is_file():
            return
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            added = file.read()
        self._bytes_read += max(added.rfind(b"\n"), 0)  # the last line may not be whole yet
        for line in added.splitlines():
            with suppress(ValueError, TypeError):
                author, name, digest = json.loads(line)
                if author == self._command:
                    self._digests.setdefault(name, set()).add(digest)

    def digests(self, name: str) -> set[str]:
        """Of every version of the file that this command has written."""
        return self._digests.get(name, set())

    def names(self) -> list[str]:
        return list(self._digests)

    def add(self, digests: Mapping[str, str]) -> None:
        new = {name: digest for name, digest in digests.items() if digest not in self.digests(name)}
        if not new:
            return
        # Each line begins with its line break, so that one cut short by a full disk can't spoil the next.
        lines = "".join("\n" + json.dumps([self._command, name, digest]) for name, digest in new.items())
        with blaming(self._path), self._path.open("ab") as file:
            file.write(lines.encode())
            file.flush()
            sync_file(file.fileno())
        for name, digest in new.items():
            self._digests.setdefault(name, set()).add(digest)
