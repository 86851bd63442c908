"""Where a file goes that is in the way and may hold the user's work."""

import re
from contextlib import suppress
from pathlib import Path

from sungrecall.messages import first_few, tell

PREFIX = "set-aside-"
NAMES_SHOWN = 8


def new_folder_aside(parent: Path) -> Path:
    """A folder for each run, where nothing is overwritten, and where no `*.csv` of a script picks a file up."""
    number = 1
    while True:
        with suppress(FileExistsError):
            (folder := parent / f"{PREFIX}{number}").mkdir()
            return folder
        number += 1


def is_folder_aside(folder: Path) -> bool:
    return bool(re.fullmatch(rf"{PREFIX}\d+", folder.name))


def set_aside(path: Path) -> None:
    folder = new_folder_aside(path.parent)
    path.replace(folder / path.name)
    announce([path.name], folder)


def announce(names: list[str], folder: Path) -> None:
    tell(f"Set aside in {folder}, so that no change of yours is lost: {first_few(names, NAMES_SHOWN)}.")
