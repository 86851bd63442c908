"""Target and recall as sheet music, one above the other.

A note matrix has no meter, so there are no bar lines and each length is the nearest plain note value. Notes that
correspond share a column, which Verovio is given as a bar of its own.
"""

import math
import re
import threading
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import zip_longest

import numpy as np
from numpy.typing import ArrayLike

from scoring.errors import InputError
from scoring.notes import Notes
from scoring.tonality import find_key, whole_pitches
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.targets import read_target
from sungrecall.report.scene import LOOKS, NOT_SCORED, QUIET, drawn_notes, shown_target, symbol
from sungrecall.result import Result

VALUES = {
    0.25: ("16", 0),
    0.5: ("8", 0),
    0.75: ("8", 1),
    1: ("4", 0),
    1.5: ("4", 1),
    2: ("2", 0),
    3: ("2", 1),
    4: ("1", 0),
}
"""Lengths in beats, each with its MEI duration and dots."""
FIFTHS = "fcgdaeb"
NATURALS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
HEADS = {"wrong_pitch": 'head.shape="diamond"', "extra": 'head.shape="x"', "missed": 'head.mod="paren"'}
PAGE_WIDTH, SCALE = 2640, 40
_one_at_a_time = threading.Lock()  # Verovio keeps some state in globals


@dataclass(frozen=True)
class Written:
    id: str
    pitch: int
    beats: float
    rest: float
    """Beats of silence after it."""
    verdict: str = "hit"
    text: str = ""


StaffColumn = tuple[Written | None, Written | None]


def engrave(target: ArrayLike, recall: ArrayLike) -> str:
    """Two note matrices as SVG sheet music, note against note and with nothing judged.

    >>> import sungrecall
    >>> lick = sungrecall.melody("lick")
    >>> sungrecall.engrave(lick, sungrecall.inversion(lick)).count('class="notehead"')
    14
    """
    above, below = read_target(target), as_melody(recall, "The recall")
    beat = _beat(above)
    staves = _written(above, beat, "target"), _written(below, beat, "sung")
    svg = _render(_mei(list(zip_longest(*staves)), above, below), fill=False)
    if len(svg) > 1:
        raise InputError("These melodies are too long for one page of sheet music. Engrave them in parts.")
    return svg[0].replace("<svg ", '<svg style="background: white" ', 1)


def engrave_result(result: Result) -> list[str]:
    """Pages of SVG. The recall is written in the key and tempo in which it was judged, with its errors marked."""
    verdicts, drawn = result.diagnosis.verdicts, drawn_notes(result)
    fates = dict.fromkeys(result.attempt.stretch, "hit") | dict.fromkeys(result.missed, "missed")
    beat = _beat(result.target)
    above = [
        replace(note, verdict=fates.get(index, NOT_SCORED), text=str(index + 1))
        for index, note in enumerate(_written(result.target, beat, "target"))
    ]
    moved = np.reshape([sung.note for sung in drawn], (-1, 3)) - np.array([0, 0, result.diagnosis.reference])
    below = _written(moved, beat * (result.diagnosis.fit.tempo_ratio if result.diagnosis.fit else 1), "sung")
    first, stop = result.attempt.rendition.start, result.attempt.rendition.start + len(verdicts)

    columns = _other_renditions(below[:first])
    shown = shown_target(result)
    due = shown.start
    for index, (note, verdict) in enumerate(zip(below[first:stop], verdicts, strict=True)):
        note = replace(note, verdict=verdict.verdict, text="" if verdict.verdict == "hit" else symbol(verdict))
        if (wanted := verdict.target_index) is None:
            columns.append((None, note))
            continue
        off = (verdict.cents or 0) / 100 if verdict.verdict == "wrong_pitch" else 0
        note = replace(
            note, pitch=above[wanted].pitch + int(math.copysign(math.ceil(abs(off) - 0.5) or bool(off), off))
        )
        pair = verdicts[index : index + 2]
        in_time = all(abs(one.timing_ms or 0) <= 1000 * result.profile.timing_tolerance for one in pair)
        if in_time and pair[-1].target_index == wanted + len(pair) - 1 and _near(note, above[wanted]):
            note = replace(note, beats=above[wanted].beats, rest=above[wanted].rest)
        columns += [*((skipped, None) for skipped in above[due:wanted]), (above[wanted], note)]
        due = wanted + 1
    columns += [(skipped, None) for skipped in above[due : shown.stop]]
    columns += _other_renditions(below[stop:])
    return _render(_mei(columns, result.target, result.target), fill=True)


def _other_renditions(notes: list[Written]) -> list[StaffColumn]:
    """They stand under no target note, and the first says why."""
    return [
        (None, replace(note, verdict=NOT_SCORED, text="" if index else QUIET.name.lower()))
        for index, note in enumerate(notes)
    ]


def _near(sung: Written, wanted: Written) -> bool:
    return 0.5 <= (sung.beats + sung.rest) / (wanted.beats + wanted.rest) <= 2


def _nearest(beats: float) -> float:
    return min(VALUES, key=lambda value: abs(math.log(max(beats, 1e-3) / value)))


def _beat(notes: Notes) -> float:
    """The seconds a quarter note for which the melody is simplest to write."""
    gaps = np.diff(notes[:200, 0], append=notes[:200][-1, 1]).clip(1e-3)
    values = np.array(list(VALUES))
    dotted = 0.03 * np.array([dots for _, dots in VALUES.values()])

    def awkwardness(beat: float) -> float:
        misfit = (np.abs(np.log(gaps[:, None] / beat / values)) + dotted).min(axis=1)
        return float(misfit.mean()) + 0.02 * abs(math.log(beat / 0.55))

    return min((float(np.median(gaps)) / value for value in VALUES), key=awkwardness)


def _written(notes: Notes, beat: float, staff: str) -> list[Written]:
    pitches = np.rint(notes[:, 2]).astype(int).tolist()
    written = []
    for index, (onset, offset, _) in enumerate(notes.tolist()):
        until = notes[index + 1, 0] if index + 1 < len(notes) else offset
        held, whole = (offset - onset) / beat, (until - onset) / beat
        has_rest = whole - held >= max(0.45, 0.3 * whole)
        beats = _nearest(held if has_rest else whole)
        written.append(Written(f"{staff}-{index}", pitches[index], beats, _nearest(whole - beats) if has_rest else 0))
    return written


def _centre(notes: Notes) -> int:
    """The middle of the melody's scale, in fifths above C."""
    key = find_key(whole_pitches(notes[:, 2], remove_tuning=False))
    return (7 * (key.tonic + 3 * key.minor) + 5) % 12 - 5 + 2


def _mei(columns: list[StaffColumn], target: Notes, recall_key: Notes) -> str:
    """The lower staff is spelt in the key of the melody `recall_key`."""
    centres = _centre(target), _centre(recall_key)
    clef = 'clef.shape="G" clef.line="2"' if np.median(target[:, 2]) >= 58 else 'clef.shape="F" clef.line="4"'
    altered: list[dict[str, int]] = [{}, {}]
    bars = []
    for number, column in enumerate(columns, 1):
        length = max(note.beats + note.rest for note in column if note)
        blank = '<space dur="{}" dots="{}"/>'.format(*VALUES[_nearest(length)])
        staves = "".join(
            f'<staff n="{n + 1}"><layer n="1">{_note(note, centres[n], altered[n]) if note else blank}</layer></staff>'
            for n, note in enumerate(column)
        )
        bars.append(
            f'<measure metcon="false" right="{"end" if number == len(columns) else "invis"}">{staves}</measure>'
        )
    names = "".join(
        f'<staffDef n="{n}" lines="5" {clef}><label>{name}</label><labelAbbr>{name}</labelAbbr></staffDef>'
        for n, name in ((1, "Target"), (2, "Recall"))
    )
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><music><body><mdiv><score><scoreDef>'
        f'<staffGrp symbol="bracket">{names}</staffGrp></scoreDef><section>{"".join(bars)}</section>'
        "</score></mdiv></body></music></mei>"
    )


def _note(note: Written, centre: int, altered: dict[str, int]) -> str:
    """Spelt as the key would. Every altered note has its accidental, and a natural follows one on the same letter."""
    pitch = min(119, max(12, note.pitch))
    spellings = [fifth for fifth in range(-6, 11) if 7 * fifth % 12 == pitch % 12]
    if note.text in ("sharp", "flat") and min(abs(fifth - centre) for fifth in spellings) > 3:
        centre += 6 if note.text == "sharp" else -6  # outside the scale, the accidental shows which way it went
    alteration, place = divmod(min(spellings, key=lambda fifth: abs(fifth - centre)) + 1, 7)
    letter = FIFTHS[place]
    octave = (pitch - alteration - NATURALS[letter]) // 12 - 1
    accidental = f'accid="{"nsf"[alteration]}"' if alteration or altered.get(letter) else ""
    altered[letter] = alteration
    colour = "" if note.verdict == "hit" else f'color="{LOOKS.get(note.verdict, QUIET).colour}"'
    lines = [note.text, "missed"] if note.verdict == "missed" else [note.text]
    text = "".join(f'<verse n="{n}" {colour}><syl>{line}</syl></verse>' for n, line in enumerate(lines, 1) if line)
    duration, dots = VALUES[note.beats]
    return (
        f'<note xml:id="{note.id}" type="{note.verdict}" pname="{letter}" oct="{octave}" dur="{duration}" '
        f'dots="{dots}" {accidental} {colour} {HEADS.get(note.verdict, "")}>{text}</note>'
    ) + ('<rest dur="{}" dots="{}"/>'.format(*VALUES[note.rest]) if note.rest else "")


def _render(mei: str, *, fill: bool) -> list[str]:
    import verovio

    with _one_at_a_time:
        verovio.enableLog(verovio.LOG_OFF)
        toolkit = verovio.toolkit(False)
        toolkit.setResourcePath(str(files("verovio") / "data"))  # its default is set for the importing thread only
        margins = {f"pageMargin{side}": 10 for side in ("Top", "Bottom", "Left", "Right")}
        toolkit.setOptions(
            {"pageWidth": PAGE_WIDTH, "pageHeight": 60_000, "scale": SCALE, "adjustPageHeight": True, **margins}
            | {"adjustPageWidth": not fill, "header": "none", "footer": "none", "xmlIdSeed": 1, "svgFormatRaw": True}
            | {"svgViewBox": fill, "lyricSize": 3.6, "spacingStaff": 7, "spacingSystem": 6, "mnumInterval": 0}
            | {
                "minLastJustification": 0.3 if fill else 1.0,
                "measureMinWidth": 8,
                "pageMarginLeft": 30,
                "lyricTopMinMargin": 3.5,
            }
        )
        toolkit.loadData(mei)
        pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    return [re.sub(r"<desc>.*?</desc>", "", page) for page in pages]
