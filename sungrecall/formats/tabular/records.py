"""Tables of text with named columns, such as manifests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_TABLE_BYTES, check_file
from sungrecall.formats.tabular.delimited import find_row, read_rows


def read_records(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, max_bytes: int = MAX_TABLE_BYTES
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by column name. Known names match in any case; others are kept as written."""
    check_file(path, max_bytes)
    found = find_row(path, lambda cells: set(required) <= set(map(plain_name, cells)), spaces=False)
    if not found:
        raise InputError(f"{path} needs a header with the column{'s' * (len(required) > 1)} {' and '.join(required)}.")
    separator, (header_line, _) = found
    rows = read_rows(path, separator, header_line)
    header = [plain_name(name) if plain_name(name) in (*required, *optional) else name for name in next(rows)[1]]
    while not header[-1]:
        header.pop()
    names = [name or f"column_{number}" for number, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}, line {header_line}: the column {repeated[0]} appears twice.")
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells under {len(names)} column names. "
                f"Put a cell that contains {separator!r} in double quotes."
            )
        yield line, dict(zip(names, cells + [""] * len(names), strict=False))


def plain_name(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "_".join(name.lower().split())
