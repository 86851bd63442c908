"""The rows of an Excel workbook, as text. A formula gives the value that Excel saved."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_UNPACKED_WORKBOOK_BYTES, MB, check_limit

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
MOST_SHEETS = 200


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def sheet_openings(path: Path, lines: int) -> dict[str, list[list[str]]]:
    """The first rows of each sheet that is shown, by its name."""
    with _opened(path) as book:
        check_limit(len(book.worksheets), MOST_SHEETS, "sheets", path)
        shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return {sheet.title: list(_rows(sheet, 1, lines)) for sheet in shown}


def sheet_rows(path: Path, sheet: str, first_line: int) -> Iterator[list[str]]:
    with _opened(path) as book:
        yield from _rows(book[sheet], first_line, None)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook  # it is slow to load

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and other things that it does not keep
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(unpacked // MB, MAX_UNPACKED_WORKBOOK_BYTES // MB, "MB when unpacked. Save it as CSV", path)
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            yield book
    except (InputError, OSError):
        raise
    except Exception:  # openpyxl raises whatever its parser runs into
        raise InputError(
            f"{path} is not a workbook that can be opened: it is damaged, has a password, or is of another format. "
            "Save it again from Excel, with no password."
        ) from None


def _rows(sheet: Any, first: int, last: int | None) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state too few rows
    for row in sheet.iter_rows(min_row=first, max_row=last, values_only=True):
        cells = [_text(value) for value in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return "" if value is None else str(value).strip()
