"""The files of a saved take."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from realtime.disk import write_whole
from scoring.errors import InputError
from sungrecall.formats.kinds import is_recording
from sungrecall.output import set_aside
from sungrecall.trial.saved import as_json, json_beside, read_saved
from sungrecall.trial.trial import Trial

LONGEST_WORD = 24
"""Letters of a singer's or a melody's name that go into a file's. Each may take four of its 255 bytes."""


def check_free(audio: Path) -> None:
    """Refuse, before anyone sings, a name under which the take would be lost or would destroy something."""
    if audio.suffix.lower() != ".wav":
        raise InputError(f"A take is saved as a WAV file, so its name must end in .wav: {audio}")
    if not audio.parent.is_dir():
        raise InputError(f"Can't save the take as {audio}: there is no folder {audio.parent}.")
    if audio.exists() and audio.stat().st_size:
        raise InputError(f"{audio} already exists, and a take is never overwritten. Choose another name.")
    if json_beside(audio).exists() and not _is_left_over(audio):
        raise InputError(f"Saving {audio} would overwrite {json_beside(audio)}. Choose another name.")


def name_in(folder: Path, singer: str | None, melody: str) -> Path:
    """For a take that is saved into a folder, as in Ada-twinkle-20260301-154500.wav."""
    words = [re.sub(r"\W+", "_", text)[:LONGEST_WORD].strip("_") for text in (singer or "", melody)]
    return folder / f"{'-'.join([*filter(None, words), f'{datetime.now():%Y%m%d-%H%M%S}'])}.wav"


def begin_saving(audio: Path, trial: Trial) -> None:
    """If this process dies, the file says so."""
    if json_beside(audio).exists():
        set_aside(json_beside(audio))
    save_trial(audio, trial.with_flags(["aborted"]))


def save_trial(audio: Path, trial: Trial) -> None:
    write_whole(json_beside(audio), as_json(trial).encode())


def _is_left_over(audio: Path) -> bool:
    """Whether the JSON file is a deleted take's. Beside take.flac, it still says how that is to be scored."""
    namesakes = {path for path in audio.parent.iterdir() if path.stem == audio.stem}
    with suppress(InputError):
        return bool(read_saved(json_beside(audio))) and not any(map(is_recording, namesakes - {audio}))
    return False
