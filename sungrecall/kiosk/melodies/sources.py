"""A block's melodies, from a list, a folder, a table or a seed."""

import json
import os
import re
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scoring.errors import InputError
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.formats.tabular.records import read_records
from sungrecall.formats.targets import names_file, read_melody
from sungrecall.kiosk.melodies.generated import Generate, Melody, generate_melodies, in_even_notes
from sungrecall.kiosk.setting_types import ONE_OR_MORE, TomlTable
from sungrecall.kiosk.texts import suggestion

MOST_MELODIES = 5000
MOST_NOTES = 300
MOST_SECONDS = 120
LOWEST, HIGHEST = 36, 88
"""C2 and E6."""
TABLE_COLUMNS = ("melody", "name")


class MelodySource(TomlTable):
    """The settings of a block that say what its melodies are."""

    melodies: Annotated[list[str], Field(min_length=1), ONE_OR_MORE] | None = None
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


def read_melodies(source: MelodySource, home: Path, wanted: int | None) -> list[Melody]:
    """Paths start from `home`. An error's message begins with the setting that it is about.

    `wanted` is how many of each length are made from a seed, unless the recipe says.
    """
    setting = next(name for name in ("melodies", "folder", "table", "generate") if getattr(source, name) is not None)
    try:
        melodies = _read(source, home, wanted)
        if source.rhythm == "even":
            melodies = [in_even_notes(melody, source.note_seconds) for melody in melodies]
        check_melodies(melodies)
    except (InputError, OSError) as error:
        raise InputError(f"{setting}: {error}") from None
    return melodies


def check_melodies(melodies: list[Melody]) -> None:
    named = {melody.name: melody for melody in melodies}
    for melody in melodies:
        if not np.array_equal(melody.notes, named[melody.name].notes):
            raise InputError(f"two melodies are called {melody.name!r}, so exports couldn't tell them apart")
        if len(melody.notes) > MOST_NOTES or melody.notes[-1, 1] > MOST_SECONDS:
            raise InputError(f"{melody.name} is over the limit of {MOST_NOTES} notes or {MOST_SECONDS} s")
        if not LOWEST <= (melody.notes[:, 2].min() + melody.notes[:, 2].max()) / 2 <= HIGHEST:
            raise InputError(f"{melody.name} lies outside the singing range, C2 to E6")


def ignored_columns(source: MelodySource, home: Path) -> list[str]:
    """A line for each column of the block's table that does nothing. Released studies have them, so none is refused."""
    if source.table is None:
        return []
    _, first_row = _table_rows(from_home(home, source.table))[0]
    absent = [column for column in TABLE_COLUMNS if column not in first_row]
    lines = []
    for column in first_row:
        if column not in TABLE_COLUMNS:
            advice = suggestion(column, absent) or "; only `melody` and `name` are read."
            lines.append(f"table: the column `{column}` of {source.table} is ignored{advice}")
    return lines


def from_home(home: Path, typed: str) -> Path:
    """A study that was written on Windows runs anywhere."""
    if re.search(r"[\t\n\r\b\f]", typed):  # as TOML reads "tunes\new"
        raise InputError(f"write the path {json.dumps(typed, ensure_ascii=False)} with / in place of \\")
    return home / os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 (Path's raises for an unknown user)


def _read(source: MelodySource, home: Path, wanted: int | None) -> list[Melody]:
    if source.generate:
        count = source.generate.count or wanted or 1
        check_count(count * (source.generate.length[1] - source.generate.length[0] + 1))
        return generate_melodies(source.generate, count)
    if source.table is not None:
        return _read_table(from_home(home, source.table))
    if source.folder is not None:
        return _read_folder(from_home(home, source.folder))
    specs = source.melodies or []
    check_count(len(specs))
    return [read_one(spec, home) for spec in specs]


def check_count(count: int) -> None:
    if not 0 < count <= MOST_MELODIES:
        raise InputError(f"a block has {MOST_MELODIES:,} melodies at most" if count else "there are no melodies in it")


def read_one(spec: str, home: Path, name: str = "") -> Melody:
    """Its first note is moved to time 0, as a file may begin with silence."""
    is_file = names_file(spec, home)
    notes, notation = read_melody(from_home(home, spec) if is_file else spec)
    name = name or (from_home(home, spec).stem if is_file else spec)
    return Melody(name, notes - [notes[0, 0], notes[0, 0], 0], notation=notation)


def _read_folder(folder: Path) -> list[Melody]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found = [path for path in folder.iterdir() if path.suffix.lower() in TARGET_SUFFIXES and path.name[0] != "."]
    check_count(len(found))
    stems = {path.stem for path in found}
    return [
        read_one(path.name, folder, name="" if len(stems) == len(found) else path.name)
        for path in sorted(found, key=lambda path: path.name.casefold())
    ]


def _table_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    rows = list(islice(read_records(path, required=["melody"], optional=["name"]), MOST_MELODIES + 1))
    check_count(len(rows))
    return rows


def _read_table(path: Path) -> list[Melody]:
    melodies = []
    for line, row in _table_rows(path):
        try:
            melodies.append(read_one(row["melody"], path.parent, row.get("name", "")))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return melodies
