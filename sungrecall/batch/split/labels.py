"""Cuts as Audacity's labels and as a TextGrid, for people to correct, and read back.

    model: lick     answer     answer: lick     unplaced     answer ? It came after 20 s.

An answer with no name belongs to the model before it. What follows a question mark is a doubt.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from scoring.errors import InputError
from sungrecall.batch.split.cuts import Cut, CutRole, clock
from sungrecall.formats.limits import MB, check_file
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.delimited import find_row, read_rows
from sungrecall.formats.tabular.praat import read_tiers
from sungrecall.formats.values import parse_seconds
from sungrecall.formats.writers import textgrid_file
from sungrecall.messages import did_you_mean

AUDACITY, TEXTGRID = ".txt", ".TextGrid"
TIER = "trials"
LABEL = re.compile(r"(?P<role>model|answer|unplaced)\b\s*:?\s*(?P<name>[^?]*?)\s*(?:\?\s*(?P<doubt>.*))?", re.I | re.S)
FREQUENCIES = "\\"
"""What begins the extra line of a label that was drawn on Audacity's spectrogram."""
SHORTEST, SLIP = 0.05, 0.1
"""Seconds: a cut's length, and by how much one may overlap the next or the recording's end."""
ADVICE = 'A label is "model: NAME", "answer", "answer: NAME" or "unplaced".'


class _Label(NamedTuple):
    start: float
    end: float
    text: str


def label_files(cuts: Sequence[Cut], seconds: float) -> dict[str, bytes]:
    """By suffix."""
    labels, current = [], ""
    for cut in cuts:
        is_named = cut.role == "model" or (cut.role == "answer" and cut.target != current)
        current = cut.target or current
        text = cut.role + (f": {cut.target}" if is_named else "") + (f" ? {cut.doubt}" if cut.doubt else "")
        labels.append(_Label(cut.start, cut.end, " ".join(text.split())))
    lines = "".join(f"{start:.6f}\t{end:.6f}\t{text}\n" for start, end, text in labels)
    return {AUDACITY: lines.encode(errors="replace"), TEXTGRID: textgrid_file(labels, TIER, seconds)}


def read_labels(path: Path, names: Sequence[str], seconds: float) -> list[Cut]:
    """For a recording of that length, with targets of those `names`."""
    known, current, cuts = {_plain(name): name for name in names}, "", []
    for label in sorted(_from_textgrid(path) if path.suffix.lower() == TEXTGRID.lower() else _from_audacity(path)):
        where = f'{path}: the label "{excerpt(label.text)}" at {clock(label.start)}'
        if not (parts := LABEL.fullmatch(label.text)):
            raise InputError(f"{where} is not understood. {ADVICE}")
        if not (label.start >= 0 and label.start + SHORTEST <= label.end):
            raise InputError(f"{where} has no length. Drag it over the whole sound.")
        if label.end > seconds + SLIP:
            raise InputError(f"{where} ends after the recording, which lasts {clock(seconds)}.")
        role, name = cast(CutRole, parts["role"].lower()), _plain(parts["name"])
        if role != "unplaced" and name and name not in known:
            raise InputError(f"{where} names no target.{did_you_mean(name, known)}")
        if not name and (role == "model" or (role == "answer" and not current)):
            raise InputError(f"{where} does not say which target it is. {ADVICE}")
        current = known[name] if name and role != "unplaced" else current
        doubt = "" if parts["doubt"] is None else parts["doubt"] or "It is marked as doubtful."
        cuts.append(Cut(label.start, min(label.end, seconds), role, "" if role == "unplaced" else current, doubt))
    return _side_by_side(cuts, path)


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _side_by_side(cuts: list[Cut], path: Path) -> list[Cut]:
    """What was unplaced gives way to a model or an answer that was drawn over it."""
    placed = [cut for cut in cuts if cut.role != "unplaced"]
    kept = [
        cut
        for cut in cuts
        if cut.role != "unplaced" or not any(each.start < cut.end and cut.start < each.end for each in placed)
    ]
    for one, after in pairwise(kept):
        if one.end > after.start + SLIP or after.start < one.start + SHORTEST:
            raise InputError(f"{path}: the labels at {clock(one.start)} and {clock(after.start)} overlap.")
    return [replace(one, end=min(one.end, after.start)) for one, after in pairwise(kept)] + kept[-1:]


def _from_audacity(path: Path) -> Iterator[_Label]:
    check_file(path, 10 * MB)
    if not (first := find_row(path, lambda cells: _label(cells, " ") is not None)):
        raise InputError(f"{path} has no labels: each line needs a start, an end and a label.")
    separator, (first_line, _) = first
    for line, cells in read_rows(path, separator, 1):
        is_title = line < first_line and not any(map(LABEL.fullmatch, cells[1:]))
        if label := _label(cells, separator):
            yield label
        elif cells[0] != FREQUENCIES and not is_title:
            raise InputError(f"{path}, line {line} needs a start, an end and a label.")


def _label(cells: list[str], separator: str) -> _Label | None:
    with suppress(ValueError):
        start, end = map(parse_seconds, cells[:2])
        return _Label(start, end, separator.join(filter(None, cells[2:]))) if math.isfinite(start + end) else None
    return None


def _from_textgrid(path: Path) -> list[_Label]:
    tiers = [tier for tier in read_tiers(path) if tier.has_intervals]
    named = [tier for tier in tiers if tier.name.casefold() == TIER] or tiers
    if len(named) != 1:
        raise InputError(f'{path} needs one interval tier that is called "{TIER}".')
    return [_Label(each.start, each.end, each.label) for each in named[0].labelled]
