"""The parts of a score whose bars they all share, as in MusicXML and kern."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np

from scoring.notes import Notes
from sungrecall.formats.notation.bars import Bar, in_onset_order, play
from sungrecall.formats.notation.jumps import find_jump
from sungrecall.formats.notation.notate import notate
from sungrecall.formats.notation.parts import Part, PlayedPart, counted, has_chords
from sungrecall.formats.notation.vocal_line import drop_optional_notes, gather_main_voices, has_words, notes_by_part
from sungrecall.formats.quoting import excerpt


def score_parts(bars: list[Bar], names: Mapping[str, str], unfollowed: Mapping[str, str], source: object) -> list[Part]:
    """Each part of `names` at sounding pitch, split by voice where its voices sound together."""
    small, mains = drop_optional_notes(bars), gather_main_voices(bars)
    written_notes = notes_by_part(bars)
    voices, [timeline], seconds = play([bars], find_jump(bars), source)
    lines: dict[str, dict[str, Notes]] = defaultdict(dict)
    for (part, voice), notes in sorted(voices.items()):
        lines[part][voice] = notes
    parts: list[Part] = []
    for part in filter(lines.__contains__, names):
        described = partial(PlayedPart, unfollowed=unfollowed.get(part, ""), words=has_words(written_notes[part]))
        optional = [counted(small[part], "small note")] if small[part] else []
        together = in_onset_order(np.concatenate(list(lines[part].values())))
        if len(lines[part]) == 1 or not has_chords(together):
            written = partial(notate, timeline, seconds, {(part, voice) for voice in lines[part]})
            parts.append(described(names[part], together, written, left_out="".join(optional)))
            continue
        for voice, notes in lines[part].items():
            is_main = mains.get(part) == (part, voice)
            others = [f"{counted(len(together) - len(notes), 'note')} of a second voice"] if is_main else []
            parts.append(
                described(
                    f"{names[part]} line {excerpt(voice)}".strip(),
                    notes,
                    partial(notate, timeline, seconds, {(part, voice)}),
                    is_aside=part in mains and not is_main,
                    left_out=" and ".join(optional + others),
                )
            )
    return parts
