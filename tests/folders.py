"""Running the real command, and seeing what it did to a folder."""

import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]
RELEASED = PROJECT / "tests/released"
STORED_DATA = RELEASED / "folder_v1/data"


def contents(folder):
    """The bytes of every file, hidden drafts included, but for the ledger and the private folder."""
    names = {path: path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    ours = (".sungrecall/", ".sungrecall-written")
    return {name: path.read_bytes() for path, name in names.items() if not name.startswith(ours)}


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run(*arguments, room=None, **options):
    """With `room`, the system fails every write that would take a file past that many bytes, as a full disk does."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); " if room else ""
    command = [sys.executable, "-B", "-c", f"{limit}from sungrecall.cli.main import main; main()", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
