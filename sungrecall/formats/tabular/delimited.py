"""Rows of a CSV file or a workbook, whichever separator it has and whatever stands above its header."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from scoring.errors import InputError
from sungrecall.formats.tabular.unread import UNREAD_TABLES, unread_table
from sungrecall.formats.tabular.workbooks import is_workbook, sheet_openings, sheet_rows

SEPARATORS = ("\t", ";", ",", "|")
TITLE_LINES = 100
LONGEST_LINE = 100_000
LAST_LINE_BYTES = 1000
END = "\uffff"
Row = tuple[int, list[str]]
"""A line number, counted from 1, and that line's cells."""


def open_text(path: Path, errors: str = "strict") -> TextIO:
    """UTF-8, or the UTF-16 that Excel calls Unicode text."""
    if path.suffix.lower() in UNREAD_TABLES:
        raise unread_table(path)
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors=errors)


def find_row(path: Path, wanted: Callable[[list[str]], bool], *, spaces: bool = True) -> tuple[str, Row] | None:
    """The first row near the top that is `wanted` under some separator, with that separator and its first line.

    In a workbook, the name of the row's sheet stands for the separator.
    """
    if is_workbook(path):
        return _find_in_workbook(path, wanted)
    with open_text(path, "replace") as file:
        lines = list(islice(_lines(file, path), TITLE_LINES))
    for start, line in enumerate(lines):
        goes_on = line.count('"') % 2  # a quoted name may have line breaks in it
        for separator in (*SEPARATORS, " ") if spaces else SEPARATORS:
            with suppress(StopIteration):
                _, cells = next(_split(lines[start:] if goes_on else [line], separator, path))
                if wanted(cells):
                    return separator, (start + 1, cells)
    return None


def _find_in_workbook(path: Path, wanted: Callable[[list[str]], bool]) -> tuple[str, Row] | None:
    found = {}
    for sheet, rows in sheet_openings(path, TITLE_LINES).items():
        if row := next(((number, cells) for number, cells in enumerate(rows, 1) if cells and wanted(cells)), None):
            found[sheet] = row
    if len(found) > 1:
        raise InputError(
            f"{path} has such a table on several sheets: {', '.join(list(found)[:10])}. "
            "Put all the rows on one, or hide the others."
        )
    return next(iter(found.items()), None)


def read_rows(path: Path, separator: str, first_line: int, *, errors: str = "strict") -> Iterator[Row]:
    """Every row from `first_line` on that is not blank, with spaces trimmed from its cells, and its last line."""
    if is_workbook(path):
        yield from (row for row in enumerate(sheet_rows(path, separator, first_line), first_line) if row[1])
        return
    with open_text(path, errors) as file:
        lines = islice(_lines(file, path), first_line - 1, None)
        try:
            for number, cells in _split(chain(lines, [END]), separator, path):
                # A quote that is never closed would swallow the rest of the file without a word.
                if END not in cells[-1]:
                    yield number + first_line - 1, cells
                elif cells != [END]:
                    opened = number + first_line - 1 - cells[-1].count("\n")
                    raise InputError(f"{path}, line {opened}: a double quote is opened and never closed.")
        except UnicodeError:
            raise unread_table(path) from None


def has_more_rows(path: Path, most: int, header_line: int) -> bool:
    """Far quicker than reading them. For a workbook it can't tell, and says no."""
    if is_workbook(path) or path.stat().st_size < most:
        return False
    rows, in_quotes, blank = -1, False, "".join(SEPARATORS) + " \n"
    with open_text(path, "replace") as file:
        for line in islice(_lines(file, path), header_line - 1, None):
            in_quotes ^= bool(line.count('"') % 2)
            rows += not in_quotes and bool(line.strip(blank))
            if rows > most:
                return True
    return False


def last_row(path: Path, separator: str) -> list[str]:
    """Of a text file with short lines, without reading the rest."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - LAST_LINE_BYTES, 0))
        lines = file.read().replace(b"\0", b"").decode("ascii", "replace").strip().splitlines()
    return next((cells for _, cells in _split(lines[-1:], separator, path)), [])


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if "\0" in line:
            raise unread_table(path)
        if len(line) == LONGEST_LINE:
            raise InputError(f"{path} is not a table: it has a line of {LONGEST_LINE:,} characters or more.")
        yield line


def _split(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield reader.line_num, trimmed
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}.") from None
