"""The melody operations, for a melody that may be a table with named columns."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from scoring import operations
from scoring.notes import Notes
from sungrecall.formats.tabular.in_memory import notes_in

Arguments = ParamSpec("Arguments")


def _taking_tables(operation: Callable[Arguments, Notes]) -> Callable[Arguments, Notes]:
    @wraps(operation)
    def on_a_table(melody: Any, *arguments: Any, **keywords: Any) -> Notes:
        call: Callable[..., Notes] = operation
        return call(notes_in(melody, "The melody"), *arguments, **keywords)

    wrapped: Callable[..., Notes] = on_a_table
    return wrapped


change_rhythm = _taking_tables(operations.change_rhythm)
inversion = _taking_tables(operations.inversion)
retrograde = _taking_tables(operations.retrograde)
retrograde_inversion = _taking_tables(operations.retrograde_inversion)
transpose = _taking_tables(operations.transpose)
