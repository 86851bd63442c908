"""The files of a saved take."""

import re
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from realtime.disk import write_whole
from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.kinds import is_recording
from sungrecall.live.plan import Record
from sungrecall.output import set_aside
from sungrecall.trial.conditions import Conditions, conditions_path, saved_conditions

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
    if conditions_path(audio).exists() and not _is_left_over(audio):
        raise InputError(f"Saving {audio} would overwrite {conditions_path(audio)}. Choose another name.")


def name_in(folder: Path, singer: str | None, melody: str) -> Path:
    """For a take that is saved into a folder, as in Ada-twinkle-20260301-154500.wav."""
    words = [re.sub(r"\W+", "_", text)[:LONGEST_WORD].strip("_") for text in (singer or "", melody)]
    return folder / f"{'-'.join([*filter(None, words), f'{datetime.now():%Y%m%d-%H%M%S}'])}.wav"


def with_record(conditions: Conditions, target: Notes, record: Record) -> Conditions:
    """A replayed take keeps its time, and its singer unless another is named."""
    known = {
        "singer": record.singer or conditions.singer,
        "started": conditions.started or datetime.now().astimezone().replace(microsecond=0),
        "target": tuple(map(tuple, target.tolist())),
    }
    return conditions.model_copy(update=asdict(record) | known)


def begin_saving(audio: Path, conditions: Conditions) -> None:
    if conditions_path(audio).exists():
        set_aside(conditions_path(audio))
    write_conditions(audio, conditions)


def write_conditions(audio: Path, conditions: Conditions) -> None:
    write_whole(conditions_path(audio), f"{conditions.model_dump_json(indent=2)}\n".encode())


def _is_left_over(audio: Path) -> bool:
    """Whether the JSON file is a deleted take's. Beside take.flac, it still says how that is to be scored."""
    namesakes = {path for path in audio.parent.iterdir() if path.stem == audio.stem}
    with suppress(InputError):
        return bool(saved_conditions(audio)) and not any(map(is_recording, namesakes - {audio}))
    return False
