"""Tables of text with named columns, such as manifests."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_TABLE_BYTES, check_file, check_limit
from sungrecall.formats.tabular.delimited import Row, find_row, has_more_rows, read_rows
from sungrecall.formats.tabular.workbooks import is_workbook

QUALTRICS_IDS = '{"ImportId"'
"""Under its header Qualtrics puts a row of questions, and then one of these."""
OPENING_ROWS = 20


def find_header(path: Path, wanted: Callable[[list[str]], bool]) -> tuple[str, Row] | None:
    """Spaces, which R's write.table puts between cells, are tried last: a title's words could pass for a header."""

    def is_no_title(cells: list[str]) -> bool:
        return len(cells) > 1 and wanted(cells)

    return find_row(path, wanted, spaces=False) or find_row(path, is_no_title)


def read_records(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    max_bytes: int = MAX_TABLE_BYTES,
    most: tuple[int, str] | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by column name. Known names match in any case; others are kept as written.

    `most` is a limit on the rows, and what to call them.
    """
    check_file(path, max_bytes)
    found = find_header(path, lambda cells: set(required) <= set(map(plain_name, cells)))
    if not found:
        raise InputError(f"{path} needs a header with the column{'s' * (len(required) > 1)} {' and '.join(required)}.")
    separator, (header_line, _) = found
    if most and has_more_rows(path, most[0], header_line):
        check_limit(most[0] + 1, *most, path)
    rows = read_rows(path, separator, header_line)
    header = [plain_name(name) if plain_name(name) in (*required, *optional) else name for name in next(rows)[1]]
    opening = list(islice(rows, OPENING_ROWS))
    for place, (_, cells) in enumerate(opening[:2]):
        if any(cell.startswith(QUALTRICS_IDS) for cell in cells):
            del opening[: place + 1]
    skipped = int(not is_workbook(path) and _has_row_names([cells for _, cells in opening], len(header), separator))
    while not header[-1]:
        header.pop()
    names = [name or f"column_{number}" for number, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}, line {header_line}: the column {repeated[0]} appears twice.")
    for count, (line, cells) in enumerate(chain(opening, rows), 1):
        if most:
            check_limit(count, *most, path)
        if any(cells[skipped + len(names) :]):
            quoting = f"Put a cell that contains {separator!r} in double quotes."
            advice = "Give each column a name." if is_workbook(path) else quoting
            raise InputError(f"{path}, line {line} has {len(cells)} cells under {len(names)} column names. {advice}")
        yield line, dict(zip(names, cells[skipped:] + [""] * len(names), strict=False))


def _has_row_names(rows: list[list[str]], columns: int, separator: str) -> bool:
    """R's write.table begins each row with a name, under no heading. An unquoted decimal comma also adds a cell."""
    if not rows or not all(len(cells) == columns + 1 and cells[-1] for cells in rows):
        return False
    row_names = [cells[0] for cells in rows]
    may_be_split = separator == "," and all(any(map(_could_be_one_number, pairwise(cells[1:]))) for cells in rows)
    return len(set(row_names)) == len(rows) and all(map(str.isdigit, row_names)) and not may_be_split


def _could_be_one_number(cells: tuple[str, str]) -> bool:
    return "".join(cells).lstrip("-").isdigit()


def plain_name(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "_".join(name.lower().split())
