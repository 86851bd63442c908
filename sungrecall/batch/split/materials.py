"""What may have been played in a session: the targets, and any recordings of them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from realtime.sound import Sound
from scoring.errors import InputError
from scoring.notes import Notes, in_order
from sungrecall.batch.folder import files_under, namesakes, words_in
from sungrecall.batch.split.matching import Matcher
from sungrecall.batch.split.search import Model
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.limits import check_limit
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.trial.model import read_any_target
from sungrecall.trial.recorded import read_sound

MOST_TARGETS = 500


@dataclass(frozen=True, eq=False)
class Stimulus:
    path: Path
    target: str
    sound: Sound


@dataclass(frozen=True, eq=False)
class Materials:
    paths: dict[str, Path]
    notes: dict[str, Notes]
    """By each target's name, as are `paths`."""
    model: Model
    stimuli: tuple[Stimulus, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        return list(self.notes)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(list(self.notes.values()))


def read_materials(targets: Path, stimuli: Path | None, model: Model, out: Path) -> Materials:
    """A folder with no written melodies may have recordings of them."""
    files = _files(targets, "--targets", out)
    found = [path for path in files if path.suffix.lower() in TARGET_SUFFIXES] or list(filter(is_recording, files))
    if not found:
        raise InputError(f"{targets} holds no note, MIDI, MusicXML, ABC or kern files, and no recordings.")
    check_limit(len(found), MOST_TARGETS, "targets", targets)
    seen: dict[str, Path] = {}
    for path in found:
        if (other := seen.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"{other} and {path} have the same name, so a label could mean either. Rename one.")
    paths = {path.stem: path for path in found}
    notes = {name: in_order(read_any_target(path, columns=None, track=None).notes) for name, path in paths.items()}
    if stimuli is None:
        return Materials(paths, notes, model)
    return Materials(paths, notes, "recorded", _read_stimuli(stimuli, found, out))


def _read_stimuli(folder: Path, targets: list[Path], out: Path) -> tuple[Stimulus, ...]:
    by_name = defaultdict(list)
    for target in targets:
        by_name[words_in(target.stem)].append(target)
    recordings = list(filter(is_recording, _files(folder, "--stimuli", out)))
    if not recordings:
        raise InputError(f"{folder} holds no recordings.")
    check_limit(len(recordings), MOST_TARGETS, "recordings", folder)
    stimuli = []
    for path in recordings:
        owners = namesakes(path.relative_to(folder), by_name)
        if len(owners) != 1:
            raise InputError(f"{path} has the name of {'several targets' if owners else 'no target'}. Rename it.")
        stimuli.append(Stimulus(path, owners[0].stem, read_sound(path)))
    return tuple(stimuli)


def _files(folder: Path, option: str, out: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{option} takes a folder, and {folder} is not one.")
    return [path for path in files_under(folder, out) if path.is_file()]
