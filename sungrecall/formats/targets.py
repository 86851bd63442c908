"""A target melody, from whatever form it comes in."""

import os
import re
from pathlib import Path

from numpy.typing import ArrayLike

from scoring.errors import InputError
from scoring.notes import Contour, Notes
from sungrecall.formats.errors import NotNotesError
from sungrecall.formats.inline import builtin_melodies, parse_inline, split_words, typed_notation
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.recalls import read_file
from sungrecall.formats.tabular.in_memory import notes_in
from sungrecall.formats.values import NOTE_NAME

FILE_NAME = re.compile(r".*\.[a-z]\w{1,7}", re.IGNORECASE | re.DOTALL)


def read_target(spec: str | Path | ArrayLike, *, columns: str | None = None, track: int | str | None = None) -> Notes:
    """At least one note, in onset order. Text is tried as a file, then a built-in name, then inline notes."""
    return read_melody(spec, columns=columns, track=track).notes


def read_melody(spec: str | Path | ArrayLike, *, columns: str | None = None, track: int | str | None = None) -> Melody:
    """The notes that `read_target` gives, with their notation if they were written or typed."""
    notation = None
    if isinstance(spec, str) and not names_file(spec):
        source, typed = f"The target '{spec}'", _as_typed(spec.strip())
        notes, notation = parse_inline(typed), typed_notation(typed)
    elif isinstance(spec, str | os.PathLike):
        source, found = str(spec), read_file(Path(spec), columns=columns, track=track)
        if found is None or isinstance(found, Contour):
            raise NotNotesError(f"{spec} is {'a pitch track' if found else 'not a file of notes'}. Give its notes.")
        notes, notation = found if isinstance(found, Melody) else Melody(found)
    else:
        source, notes = "The target", as_melody(notes_in(spec, "The target"), "The target")
    if not len(notes):
        raise InputError(f"{source} has no notes.")
    return Melody(notes, notation)


def names_file(spec: str, folder: Path = Path()) -> bool:
    """Whether text is meant as a file in `folder`, whether or not that file exists."""
    # Unlike Path.is_file, this does not raise for a long melody, which is too long to be a file's name.
    if os.path.isfile(folder / spec):  # noqa: PTH113
        return True
    return bool(FILE_NAME.fullmatch(spec) or re.match(r"[^:]*[/\\]", spec))


def target_name(spec: str) -> str:
    """For a title: a file's own name, or the text as it was typed."""
    return Path(spec).name if names_file(spec) else spec


def _as_typed(text: str) -> str:
    """A built-in melody's notes, or the text itself."""
    melodies = builtin_melodies()
    if melody := melodies.get(re.sub(r"[\s_]+", "-", text.lower())):
        return melody["notes"]
    words = split_words(text)
    if len(words) == 1 and not (":" in text or NOTE_NAME.fullmatch(text) or re.fullmatch(r"\d\d(\.\d+)?", text)):
        raise InputError(
            f"'{text}' is not a file, a note such as C4, or a built-in melody. These are {', '.join(melodies)}."
        )
    return text
