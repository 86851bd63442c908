"""MusicXML, plain or compressed.

`bars.py` lists what holds for any score. Besides that:

Followed: any beat unit; a tempo that is typed as "♩ = 90"; an empty bar, as a bar's rest.

Left out: cue notes; a note's `attack` and `release`.

Refused by name: a metric modulation without a tempo; swing; `time-only`; slashes; a measure or beat repeat without its
notes; a repeat sign within a bar; XML entities.
"""

from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_PARTS, check_limit
from sungrecall.formats.notation.musicxml_bars import PartReader, Score
from sungrecall.formats.notation.musicxml_file import read_measures
from sungrecall.formats.notation.parts import Part
from sungrecall.formats.notation.score_parts import score_parts
from sungrecall.formats.quoting import printable

LONGEST_NAME = 1_000
"""Every voice of a part carries a copy."""


def musicxml_parts(path: Path) -> list[Part]:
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
    unfollowed = {part: reader.unfollowed for part, reader in readers.items()}
    return score_parts(score.finish(), {part: names.get(part, "") for part in readers}, unfollowed, path)
