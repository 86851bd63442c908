"""The files of a saved take."""

import os
from contextlib import suppress
from pathlib import Path

from scoring.errors import InputError
from sungrecall.conditions import Conditions, conditions_path, saved_conditions


def check_free(audio: Path) -> None:
    """Refuse, before anyone sings, a name under which the take would be lost or would destroy something."""
    if audio.suffix.lower() != ".wav":
        raise InputError(f"A take is saved as a WAV file, so its name must end in .wav: {audio}")
    if not audio.parent.is_dir():
        raise InputError(f"Can't save the take as {audio}: there is no folder {audio.parent}.")
    if audio.exists() and audio.stat().st_size:
        raise InputError(f"{audio} already exists, and a take is never overwritten. Choose another name.")
    with suppress(InputError):
        if not conditions_path(audio).exists() or saved_conditions(audio):
            return
    raise InputError(f"Saving {audio} would overwrite {conditions_path(audio)}. Choose another name.")


def write_conditions(audio: Path, conditions: Conditions) -> None:
    write_durably(conditions_path(audio), conditions.model_dump_json(indent=2))


def write_durably(path: Path, text: str) -> None:
    """A crash or a power cut leaves the old file or the new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
