"""MusicXML, plain or compressed."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.limits import MAX_PARTS, check_limit
from sungrecall.formats.notation.bars import in_onset_order, play
from sungrecall.formats.notation.jumps import refuse_jumps
from sungrecall.formats.notation.musicxml_bars import PartReader, Score
from sungrecall.formats.notation.musicxml_file import read_measures
from sungrecall.formats.notation.notate import notate
from sungrecall.formats.notation.parts import Part, PlayedPart, has_chords
from sungrecall.formats.quoting import excerpt, printable

LONGEST_NAME = 1_000
"""Every voice of a part carries a copy."""


def musicxml_parts(path: Path) -> list[Part]:
    """Each part at sounding pitch, split by voice where its voices sound together."""
    score = Score(path)
    names: dict[str, str] = {}
    readers: dict[str, PartReader] = {}
    for part, number, element in read_measures(path):
        if element.tag == "score-part":
            names[part] = printable(element.findtext("part-name", "").strip()[:LONGEST_NAME])
            check_limit(len(names), MAX_PARTS, "parts", path)
            continue
        if part not in readers:
            readers[part] = PartReader(part, score)
            check_limit(len(readers), MAX_PARTS, "parts", path)
        try:
            readers[part].read(element, number)
        except InputError:
            raise
        except (ValueError, KeyError, ArithmeticError):
            raise InputError(f"{readers[part].where}: a pitch, duration or tempo can't be read.") from None
    bars = score.finish()
    refuse_jumps(bars)

    voices, [timeline], seconds = play([bars], path)
    lines: dict[str, dict[str, Notes]] = defaultdict(dict)
    for (part, voice), notes in sorted(voices.items()):
        lines[part][voice] = notes
    parts: list[Part] = []
    for part, reader in readers.items():
        if part not in lines:
            continue
        name = names.get(part, "")
        together = in_onset_order(np.concatenate(list(lines[part].values())))
        if len(lines[part]) > 1 and has_chords(together):
            for voice, notes in lines[part].items():
                written = partial(notate, timeline, seconds, {(part, voice)})
                parts.append(PlayedPart(f"{name} line {excerpt(voice)}".strip(), notes, written, reader.unfollowed))
        else:
            written = partial(notate, timeline, seconds, {(part, voice) for voice in lines[part]})
            parts.append(PlayedPart(name, together, written, reader.unfollowed))
    return parts
