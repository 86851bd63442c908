"""CSV files that are safe to open in a spreadsheet, and their Parquet twins."""

import codecs
import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from scoring.errors import InputError
from sungrecall.output import Output

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
PARQUET_ROWS = 2000
EXPORT_MARKER = "export.json"
"""The file that tells an export's folder from a batch's, whose tables have the same names."""
AddRow = Callable[[Sequence[Any]], None]


def guard(text: str) -> str:
    """Text that a spreadsheet would run gets a leading apostrophe. Signed numbers stay numbers.

    So does text that already looks guarded, or it would be read back as another.
    """
    bare = text.lstrip("'")
    return f"'{text}" if FORMULA.match(bare) and not NUMBER.fullmatch(bare) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def write_csv(file: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    add = _csv_table(file, header)
    for row in rows:
        add(row)


@contextmanager
def open_table(output: Output, name: str, kinds: Mapping[str, str], *, parquet: bool = False) -> Iterator[AddRow]:
    """NAME.csv and, on request, NAME.parquet. `kinds` gives each column's type: bool, int, float or text."""
    with ExitStack() as stack:
        tables = [_csv_table(stack.enter_context(output.open(f"{name}.csv")), list(kinds))]
        if parquet:
            twin = stack.enter_context(output.open(f"{name}.parquet"))
            tables.append(stack.enter_context(_parquet_table(twin, kinds)))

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
    return str(value).encode(errors="backslashreplace").decode()  # a file's name may not be UTF-8


def _csv_table(file: BinaryIO, header: Sequence[str]) -> AddRow:
    writer = csv.writer(codecs.getwriter("utf-8")(file, "replace"))

    def add(row: Sequence[Any]) -> None:
        writer.writerow(value if isinstance(value, float) else guard(_text(value)) for value in row)

    add(header)
    return add


@contextmanager
def _parquet_table(file: BinaryIO, kinds: Mapping[str, str]) -> Iterator[AddRow]:
    require_parquet()
    import pyarrow
    import pyarrow.parquet

    types = {"bool": pyarrow.bool_(), "int": pyarrow.int64(), "float": pyarrow.float64(), "text": pyarrow.string()}
    schema = pyarrow.schema({name: types[kind] for name, kind in kinds.items()})
    waiting: list[dict[str, Any]] = []
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:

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
