"""A recall as a program hands it over, brought to a form that can be heard."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scoring.errors import InputError
from sungrecall.formats.recordings.encoded import as_file, from_base64, is_base64
from sungrecall.formats.tabular.in_memory import notes_or_track

NAME = "The recall"
LONGEST_PATH = 4096


@contextmanager
def as_given(recall: Any) -> Iterator[Any]:
    """Bytes, a file object and base64 become a file for as long as the block lasts, and a table notes or a track."""
    if hasattr(recall, "read"):
        content = recall.read()
        recall = content.encode() if isinstance(content, str) else content
    elif isinstance(recall, str) and is_base64(recall):
        recall = from_base64(recall, NAME)
    elif isinstance(recall, str) and len(recall) > LONGEST_PATH:
        raise InputError(f"{NAME} is text that is no file's name, and no recording in base64.")
    if isinstance(recall, bytes | bytearray | memoryview):
        with as_file(bytes(recall), NAME) as path:
            yield path
    else:
        yield notes_or_track(recall, NAME)
