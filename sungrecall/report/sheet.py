"""Target and recall as sheet music, one above the other. `staves/` has the steps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from scoring.errors import InputError
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.notation.written import Symbol
from sungrecall.formats.tabular.in_memory import notes_in
from sungrecall.formats.targets import read_melody
from sungrecall.report.scene import NOT_SCORED, QUIET, Layout, Sung, drawn_notes, shown_target, symbol
from sungrecall.report.staves.columns import Glyph, Head, SetBar, glyphs_of, set_bars, shown_measures
from sungrecall.report.staves.mei import write_mei
from sungrecall.report.staves.render import DRAWING_WIDTH, render_lines, render_pages
from sungrecall.report.staves.rhythm import as_sung
from sungrecall.report.staves.score import ScoreNote, SheetMusic, complete_score
from sungrecall.report.staves.spelling import key_of, spell, spell_mistake
from sungrecall.trial.result import Result

LABELS = ("Target", "Recall")
UNITS_A_PIXEL = 2.75
"""Of Verovio's, which makes a staff 26 pixels high."""
STAFF_HEAD, NOTE_WIDTH = 330, 85
"""In Verovio's units: the room for a label, a clef and signatures, and for each note."""
ROOM_FOR_LABELS = 500
"""Pixels. On a narrower page the staves have only initials."""


def engrave(target: str | Path | ArrayLike, recall: ArrayLike) -> str:
    """A target and a note matrix as SVG sheet music, note against note and with nothing judged.

    >>> import sungrecall
    >>> lick = sungrecall.melody("lick")
    >>> sungrecall.engrave(lick, sungrecall.inversion(lick)).count('class="notehead"')
    14
    """
    score, below = complete_score(*read_melody(target)), as_melody(notes_in(recall, "The recall"), "The recall")
    pitches = np.rint(below[:, 2]).astype(int).tolist()
    key = key_of(pitches)
    heads = [
        Head(f"sung-{index}", pitch, spell(pitch, key, following))
        for index, (pitch, following) in enumerate(zip(pitches, [*pitches[1:], None], strict=False))
    ]
    wanted = [index if index < len(score.notes) else None for index in range(len(below))]
    above = [
        Head(f"target-{i}", note.pitch, note.spelling, syllable=note.syllable) for i, note in enumerate(score.notes)
    ]
    bars = _set(score, range(len(above)), above, below.tolist(), heads, wanted, tempo=1)
    pages = render_pages(write_mei(bars, LABELS, _notes_a_line(DRAWING_WIDTH)))
    if len(pages) > 1:
        raise InputError("These melodies are too long for one page of sheet music. Engrave them in parts.")
    return pages[0].replace("<svg ", '<svg style="background: white" ', 1)


def engrave_alone(score: SheetMusic, shown: range, captions: Sequence[str], width: int) -> list[str]:
    """Some notes of a target, to be sung from. There is a caption for each note of the whole, and a drawing a line."""
    heads = [
        Head(
            f"target-{index}",
            note.pitch,
            note.spelling,
            "hit" if index in shown else NOT_SCORED,
            note.syllable,
            (caption,) * bool(caption),
        )
        for index, (note, caption) in enumerate(zip(score.notes, captions, strict=True))
    ]
    return render_lines(write_mei(_set(score, shown, heads, [], [], [], tempo=1), [""], _notes_a_line(width)), width)


def set_result(result: Result) -> list[SetBar]:
    """The recall is written in the key and tempo in which it was judged, with its faults marked."""
    score, drawn, diagnosis = (
        complete_score(result.target, result.trial.notation),
        drawn_notes(result),
        result.diagnosis,
    )
    fates = dict.fromkeys(result.attempt.stretch, "hit") | dict.fromkeys(result.missed, "missed")
    above = [_target_head(index, note, fates.get(index, NOT_SCORED)) for index, note in enumerate(score.notes)]
    shown, heads, wanted = shown_target(result), [], [sung.target_index for sung in drawn]
    near = score.notes[shown.start]
    for index, sung in enumerate(drawn):
        near = near if sung.target_index is None else score.notes[sung.target_index]
        opens_rendition = sung.judged is None and (not index or drawn[index - 1].judged is not None)
        heads.append(_sung_head(f"sung-{index}", sung, near, diagnosis.reference, opens_rendition))
    tempo = diagnosis.fit.tempo_ratio if diagnosis.fit and not diagnosis.along else 1
    return _set(score, shown, above, [sung.note for sung in drawn], heads, wanted, tempo)


def engrave_lines(bars: Sequence[SetBar], layout: Layout) -> list[str]:
    width = round(UNITS_A_PIXEL * layout.width)
    labels = LABELS if layout.width >= ROOM_FOR_LABELS else [label[0] for label in LABELS]
    return render_lines(write_mei(bars, labels, _notes_a_line(width), layout.prefix), width)


def _notes_a_line(width: int) -> float:
    return (width - STAFF_HEAD) / NOTE_WIDTH


def _target_head(index: int, note: ScoreNote, fate: str) -> Head:
    captions = (str(index + 1), "missed") if fate == "missed" else (str(index + 1),)
    return Head(f"target-{index}", note.pitch, note.spelling, fate, note.syllable, captions)


def _sung_head(name: str, sung: Sung, near: ScoreNote, reference: float, opens_rendition: bool) -> Head:
    """`near` is the target note that it stands for, or the last that was sung. A wrong pitch is never written right."""
    judged = sung.judged
    if judged is None or judged.target_index is None:
        pitch = round(sung.pitch - reference)
        captions = ("extra",) if judged else (QUIET.name.lower(),) if opens_rendition else ()
        return Head(name, pitch, spell(pitch, near.key), "extra" if judged else NOT_SCORED, captions=captions)
    off = (judged.cents or 0) / 100 if judged.verdict == "wrong_pitch" else 0
    pitch = near.pitch + int(math.copysign(math.ceil(abs(off) - 0.5) or bool(off), off))
    spelling = spell_mistake(pitch, near.pitch, near.spelling, near.key)
    return Head(name, pitch, spelling, judged.verdict, captions=() if judged.verdict == "hit" else (symbol(judged),))


def _set(
    score: SheetMusic,
    shown: range,
    above: list[Head],
    sung: list[list[float]],
    heads: list[Head],
    wanted: list[int | None],
    tempo: float,
) -> list[SetBar]:
    """Each `sung` note has its head, and the index of the target note that it stands under, if any."""
    measures = shown_measures(score, shown)
    written: dict[int | None, list[Symbol]] = defaultdict(list)  # each target note, and the rests after it
    last = None
    for each in (each for measure in measures for each in measure.symbols):
        last = last if each.note is None else each.note
        written[last].append(each)

    opening: list[Glyph] = []
    under: dict[str, list[Glyph]] = {}
    glyphs, quarter = opening, tempo * score.notes[shown.start].quarter
    for index, ((onset, offset, _), target) in enumerate(zip(sung, wanted, strict=True)):
        if target is not None:
            glyphs, quarter = under.setdefault(above[target].name, []), tempo * score.notes[target].quarter
        until = sung[index + 1][0] if index + 1 < len(sung) else offset
        like = written[target] if target is not None else []
        symbols = as_sung((offset - onset) / quarter, (until - onset) / quarter, index, like)
        glyphs += glyphs_of(symbols, {index: heads[index]})
    bars = set_bars(measures, dict(enumerate(above)), opening, under)
    bars[-1].is_last = last == len(above) - 1
    return bars
