"""Rows of a CSV file, whichever separator it has and whatever stands above its header."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from scoring.errors import InputError

SEPARATORS = ("\t", ";", ",", "|")
TITLE_LINES = 100
LONGEST_LINE = 100_000
NOT_TEXT = 'is not UTF-8 text. From a spreadsheet, save it as "CSV UTF-8".'
END = "\uffff"
Row = tuple[int, list[str]]
"""A line number, counted from 1, and that line's cells."""


def find_row(path: Path, wanted: Callable[[list[str]], bool], *, spaces: bool = True) -> tuple[str, Row] | None:
    """The first row near the top that is `wanted` under some separator, with that separator."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(islice(_lines(file, path), TITLE_LINES), 1):
            for separator in (*SEPARATORS, " ") if spaces else SEPARATORS:
                for _, cells in _split([line], separator, path):
                    if wanted(cells):
                        return separator, (number, cells)
    return None


def read_rows(path: Path, separator: str, first_line: int, *, errors: str = "strict") -> Iterator[Row]:
    """Every row from `first_line` on that is not blank, with spaces trimmed from its cells."""
    with path.open(encoding="utf-8-sig", errors=errors) as file:
        lines = islice(_lines(file, path), first_line - 1, None)
        try:
            for number, cells in _split(chain(lines, [END]), separator, path):
                # A quote that is never closed would swallow the rest of the file without a word.
                if END not in cells[-1]:
                    yield number + first_line - 1, cells
                elif cells != [END]:
                    opened = number + first_line - 1 - cells[-1].count("\n")
                    raise InputError(f"{path}, line {opened}: a double quote is opened and never closed.")
        except UnicodeDecodeError:
            raise InputError(f"{path} {NOT_TEXT}") from None


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if "\0" in line:
            raise InputError(f"{path} {NOT_TEXT}")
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
