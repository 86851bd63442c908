"""Melodies that nobody has sung, read so that their features can predict their difficulty."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from scoring.measures.melody_features import describe_melody
from scoring.notes import Notes
from sungrecall.analysis.cells import label_in, number_in
from sungrecall.formats.limits import check_limit
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.formats.tabular.records import plain_name, read_records
from sungrecall.formats.targets import names_file, read_target

MOST_MELODIES = 5000


@dataclass(frozen=True, eq=False)
class NewMelody:
    name: str
    notes: Notes | None
    features: dict[str, float]


def read_new_melodies(path: Path, features: Sequence[str]) -> list[NewMelody]:
    """A folder of targets, or a table with a `melody` column, as a study's blocks take them."""
    melodies: list[NewMelody] = []
    for melody in _in_folder(path, features) if path.is_dir() else _in_table(path, features):
        melodies.append(melody)
        check_limit(len(melodies), MOST_MELODIES, "melodies", path)
    if not melodies:
        raise InputError(f"{path} holds no melodies.")
    return melodies


def new_melody(name: str, notes: Notes | None, given: Mapping[str, str], features: Sequence[str]) -> NewMelody:
    """A feature that is not `given`, by its plain name, is worked out from the notes."""
    described = {} if notes is None else {key: str(value) for key, value in describe_melody(notes).items()}
    values = {}
    for feature in features:
        value = number_in(given.get(plain_name(feature)) or described.get(plain_name(feature), ""), feature)
        if value is None:
            raise InputError(f"{name} has no {feature}. Give the melodies as a table that has that column.")
        values[feature] = value
    return NewMelody(name, notes, values)


def _in_folder(folder: Path, features: Sequence[str]) -> Iterator[NewMelody]:
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in TARGET_SUFFIXES and not path.name.startswith("."):
            yield new_melody(path.name, read_target(path), {}, features)


def _in_table(path: Path, features: Sequence[str]) -> Iterator[NewMelody]:
    """A melody needs no notes if the table gives all its features, and `melody` is then only its name."""
    plain_features = [plain_name(feature) for feature in features]
    for line, cells in read_records(path, ["melody"], ["name", *plain_features]):
        try:
            spec = label_in(cells["melody"])
            notes = _notes(spec, path.parent, needed=not spec or not all(map(cells.get, plain_features)))
            yield new_melody(label_in(cells.get("name", "")) or spec, notes, cells, features)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None


def _notes(spec: str, home: Path, *, needed: bool) -> Notes | None:
    try:
        return read_target(home / spec if names_file(spec, home) else spec)
    except InputError:
        if needed:
            raise
        return None
