"""A block's melodies, from a list, a folder, a table or a seed."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scoring.errors import InputError
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.study.melodies.entries import Entry, from_home, read_entry, read_one
from sungrecall.study.melodies.generated import Generate, generate_melodies, in_even_notes
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.melodies.table import Rows, ignored_columns, read_rows, table_rows
from sungrecall.study.setting_types import ONE_OR_MORE, TomlTable, is_recording_name

MOST_MELODIES = 5000
MOST_NOTES = 300
MOST_SECONDS = 120
LOWEST, HIGHEST = 33, 88
"""A1 and E6."""


class MelodySource(TomlTable):
    """The settings of a block that say what its melodies are."""

    melodies: Annotated[list[Entry], Field(min_length=1), ONE_OR_MORE] | None = None
    folder: str | None = None
    table: str | None = None
    generate: Generate | None = None
    rhythm: Literal["original", "even"] = "original"
    note_seconds: float = Field(default=0.5, ge=0.15, le=3)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(given is not None for given in (self.melodies, self.folder, self.table, self.generate)) != 1:
            raise ValueError("give exactly one of `melodies`, `folder`, `table` and `generate`")
        if self.rhythm != "even" and "note_seconds" in self.model_fields_set:
            raise ValueError('`note_seconds` needs rhythm = "even"')
        return self


def read_melodies(source: MelodySource, home: Path, wanted: int | None) -> list[StudyMelody]:
    """Paths start from `home`. An error's message begins with the setting that it is about.

    `wanted` is how many of each length are made from a seed, unless the recipe says.
    """
    setting = next(name for name in ("melodies", "folder", "table", "generate") if getattr(source, name) is not None)
    try:
        melodies = _read(source, home, wanted)
        if source.rhythm == "even":
            if recorded := next((melody for melody in melodies if melody.versions), None):
                raise InputError(f'{recorded.name} is a recording, so it can\'t have rhythm = "even"')
            melodies = [in_even_notes(melody, source.note_seconds) for melody in melodies]
        check_melodies(melodies)
    except (InputError, OSError) as error:
        raise InputError(f"{setting}: {error}") from None
    return melodies


def check_melodies(melodies: list[StudyMelody]) -> None:
    named = {melody.name: melody for melody in melodies}
    for melody in melodies:
        if not np.array_equal(melody.notes, named[melody.name].notes):
            raise InputError(f"two melodies are called {melody.name!r}, so exports couldn't tell them apart")
        if len(melody.notes) > MOST_NOTES or melody.notes[-1, 1] > MOST_SECONDS:
            raise InputError(f"{melody.name} is over the limit of {MOST_NOTES} notes or {MOST_SECONDS} s")
        if not LOWEST <= (melody.notes[:, 2].min() + melody.notes[:, 2].max()) / 2 <= HIGHEST:
            raise InputError(f"{melody.name} lies outside the singing range, A1 to E6")


def table_warnings(source: MelodySource, home: Path) -> list[str]:
    return [] if source.table is None else list(ignored_columns(_rows(source.table, home), source.table))


def _rows(table: str, home: Path) -> Rows:
    rows = table_rows(from_home(home, table), MOST_MELODIES)
    check_count(len(rows))
    return rows


def _read(source: MelodySource, home: Path, wanted: int | None) -> list[StudyMelody]:
    if source.generate:
        count = source.generate.count or wanted or 1
        check_count(count * (source.generate.length[1] - source.generate.length[0] + 1))
        return generate_melodies(source.generate, count)
    if source.table is not None:
        return read_rows(_rows(source.table, home), home, source.table)
    if source.folder is not None:
        return _read_folder(from_home(home, source.folder))
    entries = source.melodies or []
    check_count(len(entries))
    return [read_entry(entry, home) for entry in entries]


def check_count(count: int) -> None:
    if not 0 < count <= MOST_MELODIES:
        raise InputError(f"a block has {MOST_MELODIES:,} melodies at most" if count else "there are no melodies in it")


def _read_folder(folder: Path) -> list[StudyMelody]:
    """Every note file and score in it, in order of name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found = [path for path in folder.iterdir() if path.suffix.lower() in TARGET_SUFFIXES and path.name[0] != "."]
    if not found and any(is_recording_name(path.name) for path in folder.iterdir()):
        raise InputError("it has only recordings. List them under `melodies`, or in a table's column `stimulus`")
    check_count(len(found))
    stems = {path.stem for path in found}
    return [
        read_one(path.name, folder, name="" if len(stems) == len(found) else path.name)
        for path in sorted(found, key=lambda path: path.name.casefold())
    ]
