"""Files that appear whole or not at all, and tables that are safe to open in a spreadsheet."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from scoring.errors import InputError

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
PARQUET_ROWS = 2000
AddRow = Callable[[Sequence[Any]], None]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is complete and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def guard(text: str) -> str:
    """Text that a spreadsheet would run gets a leading apostrophe. Signed numbers stay numbers."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with _csv_table(path, header) as add:
        for row in rows:
            add(row)


@contextmanager
def open_table(path: Path, kinds: Mapping[str, str], *, parquet: bool = False) -> Iterator[AddRow]:
    """A CSV file and, on request, its Parquet twin. `kinds` gives each column's type: bool, int, float or text."""
    with ExitStack() as stack:
        tables = [stack.enter_context(_csv_table(path, list(kinds)))]
        if parquet:
            tables.append(stack.enter_context(_parquet_table(path.with_suffix(".parquet"), kinds)))

        def add(row: Sequence[Any]) -> None:
            for table in tables:
                table(row)

        yield add


def require_parquet() -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise InputError('Parquet needs pyarrow. Install sungrecall with its "parquet" extra.') from None


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool() | dict():
            return json.dumps(value, ensure_ascii=False, sort_keys=True)
        case list() | tuple():
            return ";".join(map(str, value))
    return str(value)


@contextmanager
def _csv_table(path: Path, header: Sequence[str]) -> Iterator[AddRow]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)

        def add(row: Sequence[Any]) -> None:
            writer.writerow(value if isinstance(value, float) else guard(_text(value)) for value in row)

        add(header)
        yield add


@contextmanager
def _parquet_table(path: Path, kinds: Mapping[str, str]) -> Iterator[AddRow]:
    require_parquet()
    import pyarrow
    import pyarrow.parquet

    types = {"bool": pyarrow.bool_(), "int": pyarrow.int64(), "float": pyarrow.float64(), "text": pyarrow.string()}
    schema = pyarrow.schema({name: types[kind] for name, kind in kinds.items()})
    waiting: list[dict[str, Any]] = []
    with replacing(path) as draft, pyarrow.parquet.ParquetWriter(draft, schema) as writer:

        def flush() -> None:
            writer.write_table(pyarrow.Table.from_pylist(waiting, schema))
            waiting.clear()

        def add(row: Sequence[Any]) -> None:
            cells = zip(kinds.items(), row, strict=True)
            waiting.append({name: (_text(cell) or None) if kind == "text" else cell for (name, kind), cell in cells})
            if len(waiting) == PARQUET_ROWS:
                flush()

        yield add
        flush()
