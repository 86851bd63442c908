"""Takes the rows of people who have withdrawn out of the tables that an export's folder keeps for its user."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from realtime.disk import write_whole
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import withdrawal_mark, withdrawal_marks
from sungrecall.tables.files import NUMBER, unguard

SEPARATORS = ",;\t"
"""A spreadsheet may have saved the table with any of them."""
ANY_BYTES = "surrogateescape"
"""And in any encoding. The rows that stay keep every byte."""


def withdrawn_ids(db: Database, session_tables: list[Path]) -> set[str]:
    """Of the people in these copies of sessions.csv, those who were deleted from this very data folder."""
    marks = set(withdrawal_marks(db))
    rows = (row for path in session_tables for row, _ in _rows(path))
    people = ((unguard(row.get("participant", "")), row.get("seed", "")) for row in rows)
    return {label for label, seed in people if withdrawal_mark(label, seed) in marks}


def erase_rows(path: Path, withdrawn: set[str], staying: set[str]) -> None:
    """A spreadsheet writes the ID 007 as 7, which is withdrawn too unless someone else has it."""
    as_numbers = {label.lstrip("0") for label in withdrawn if NUMBER.fullmatch(label)}
    gone = withdrawn | (as_numbers - {label.lstrip("0") for label in staying})
    rows = list(_rows(path))
    kept = [text for row, text in rows if unguard(row.get("participant", "")) not in gone]
    if len(kept) < len(rows):
        write_whole(path, "".join(kept).encode(errors=ANY_BYTES))


def has_strangers(path: Path, staying: set[str]) -> bool:
    """Whether it may have rows of someone who is not in the study. Of one that has no IDs to read, nobody knows."""
    rows = [row for row, _ in _rows(path)]
    ids = {unguard(row["participant"]) for row in rows if row.get("participant")}
    return bool(ids - staying) or not any(rows)


def _rows(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    """Each row's cells by column, and its text. Up to the header there are no cells."""
    lines = io.StringIO(path.read_bytes().decode(errors=ANY_BYTES), newline="").readlines()
    opening = next((line for line in lines if "participant" in line.lower()), "")
    csv.field_size_limit(max(csv.field_size_limit(), path.stat().st_size))
    reader, header, read = csv.reader(lines, delimiter=max(SEPARATORS, key=opening.count)), list[str](), 0
    for cells in reader:
        yield dict(zip(header, cells, strict=False)), "".join(lines[read : reader.line_num])
        read, names = reader.line_num, [cell.strip('\ufeff" ').lower() for cell in cells]
        header = header or (names if "participant" in names else [])
