"""One take's report: a single HTML file that needs no network."""

import html
import json
from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.errors import InputError
from scoring.judging.causes import counts_would_mislead, find_cause
from scoring.judging.correctness import mean_credit
from sungrecall.formats.kinds import is_recording
from sungrecall.output import Output, begins_like
from sungrecall.report.roll.drawing import draw_roll
from sungrecall.report.roll.items import PitchNames, roll_items
from sungrecall.report.scene import LAYOUTS, LOOKS, NOT_SCORED, QUIET, drawn_notes, shown_and_scored, shown_target
from sungrecall.report.sheet import engrave_lines, set_result
from sungrecall.report.sound import audio_address
from sungrecall.report.summary import CAUSES, cautions, shown_headlines, summarise
from sungrecall.trial.fields import FIELDS, Field
from sungrecall.trial.flags import explain, technical_faults
from sungrecall.trial.result import Result

PARTS = {"pitch_score": "Pitch", "rhythm_score": "Rhythm", "completeness_score": "Completeness", "opti3": "Similarity"}
UNIT_SIGNS = {"cents": "¢", "cents/second": "¢/s", "seconds": " s", "ms": " ms", "Hz": " Hz"}
NOTEBOOK_HEIGHT = 940
KEY_MOVED = 0.3
"""Semitones that show in the picture."""


@cache
def templates() -> Environment:
    loader = PackageLoader("sungrecall.report")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def report_html(
    result: Result, audio: Path | None = None, *, title: str = "Sung recall", index: str | None = None
) -> str:
    """The page. `audio` is the file that was scored, and `index` the address of its study's list of takes."""
    recording = unplayable = None
    if audio is not None and is_recording(audio):
        try:
            recording = audio_address(audio, result)
        except InputError as error:
            unplayable = str(error)
    flags, faults = cautions(result), [explain(flag) for flag in technical_faults(result.flags)]
    sentences = [sentence for sentence in summarise(result)[1:] if sentence not in flags]  # the first has the scores
    heading = _heading(result, sentences)
    counts = Counter([note.verdict for note in result.diagnosis.verdicts] + ["missed"] * len(result.missed))
    played, pitch_names, bars = shown_and_scored(result), PitchNames(result), set_result(result)
    items = roll_items(result, pitch_names)
    return (
        templates()
        .get_template("report.html")
        .render(
            result=result,
            title=title,
            index=index,
            **_headlines(result),
            overall_meaning=FIELDS["overall"].meaning,
            heading=heading,
            sentences=[sentence for sentence in sentences if sentence != heading],
            working=_working(result),
            flags=[(text, text in faults) for text in flags],
            parts=[(label, FIELDS[name], result.scores[name]) for name, label in PARTS.items()],
            legend=[(verdict, look, counts[verdict]) for verdict, look in LOOKS.items()],
            quiet=QUIET,
            looks=LOOKS | {NOT_SCORED: QUIET},
            rolls=[(layout, draw_roll(result, items, pitch_names, layout.width)) for layout in LAYOUTS],
            any_fault=any(item.is_fault for item in items),
            any_not_scored=any(item.verdict == NOT_SCORED for item in items),
            placement=_placement(result),
            shown=shown_target(result),
            sheets=[(layout, engrave_lines(bars, layout)) for layout in LAYOUTS],
            groups=_score_groups(result),
            provenance=json.dumps(result.provenance, indent=2, ensure_ascii=False),
            recording=recording,
            unplayable=unplayable,
            playback={
                "firstTarget": played.start,
                "target": result.target[played].round(4).tolist(),
                "placed": result.placed_target[played].round(4).tolist(),
                "sung": [[round(value, 4) for value in sung.note] for sung in drawn_notes(result)],
            },
        )
    )


def is_our_page(path: Path) -> bool:
    """Whether a file is a report or an index, by the end of its title."""
    return begins_like(path, " · sungrecall</title>".encode())


def write_report(page: str, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so give it a name that ends in .html, not {path.name}.")
    with Output(path.parent, "score", is_our_page) as output:
        output.write(path.name, page)
        output.publish()


def notebook_html(result: Result) -> str:
    """The report in a frame of its own, so that its styles and the notebook's leave each other alone."""
    page = html.escape(report_html(result))
    return (
        f'<iframe title="Sung recall" style="width:100%;height:{NOTEBOOK_HEIGHT}px;border:0" srcdoc="{page}"></iframe>'
    )


def _headlines(result: Result) -> dict[str, str]:
    shown = shown_headlines(result.scores, result.profile.pass_threshold)
    return {name: "–" if value is None else f"{value:.2f}" for name, value in shown.items()}


def _heading(result: Result, sentences: list[str]) -> str:
    """The count of right notes or, where that would say nothing, the sentence that says most."""
    if result.overall is None:
        return "No score"
    if not result.sung_notes:
        return "Nothing was sung."
    if len(result.attempt.asked) == 1:
        return sentences[0]
    cause = find_cause(result.target, result.attempt)
    if cause and counts_would_mislead(result.attempt, cause):
        return CAUSES.get(cause.name, CAUSES["partly_like"])
    added = f", with {result.extra_notes} added" if result.extra_notes else ""
    return f"{result.correct_notes} of {len(result.attempt.stretch)} notes were right{added}."


def _working(result: Result) -> str:
    """How `correctness` follows from the notes that are drawn."""
    if not result.sung_notes:
        return ""
    shown, credit = _headlines(result)["correctness"], mean_credit(result.target, result.diagnosis)
    sum_ = "is the notes' mean credit"
    if result.likeness < 1:
        sum_ = f"= the notes' mean credit, {credit:.2f}, × the likeness to this tune, {result.likeness:.2f}"
    return f"Correctness {shown} {sum_}. A note earns less the further it is off, and a missed or extra one earns 0."


def _placement(result: Result) -> str:
    """Where the roll draws the target, which is the rule that its verdicts followed."""
    diagnosis = result.diagnosis
    if diagnosis.fit is None:
        return ""
    lag = round(1000 * (result.placed_target[0, 0] - result.delay - result.target[0, 0]))
    if not diagnosis.along:
        when = "where the singer's own beat expected it, so a pause counts once, against the note after it"
    elif lag and "timing_unverified" in result.flags:
        way = "later" if lag > 0 else "earlier"
        when = f"{abs(lag)} ms {way} than it was played. The equipment's delay is not known, so that much was forgiven"
    else:
        when = "when it was played"
    moved = diagnosis.reference
    key = f" The target is moved {abs(moved):.2f} semitones {'up' if moved > 0 else 'down'}." * (abs(moved) >= 0.005)
    key += " It follows the singer's key, so a slip counts once." * bool(np.ptp(diagnosis.references) >= KEY_MOVED)
    tolerance = f"{1000 * result.profile.timing_tolerance:g} ms"
    return f"Each target note is drawn {when}. Early and late mean more than {tolerance} from there.{key}"


def _score_groups(result: Result) -> list[tuple[str, list[tuple[Field, str]]]]:
    groups = [(group, list(fields)) for group, fields in groupby(FIELDS.values(), lambda field: field.group)]
    shown = {name: _shown(field, result.scores[name]) for name, field in FIELDS.items()} | _headlines(result)
    return [
        (group, [(field, shown[field.name]) for field in fields])
        for group, fields in groups
        if any(result.scores[field.name] is not None for field in fields)
    ]


def _shown(field: Field, value: Any) -> str:
    if value is None:
        return "–"
    if field.kind == "bool":
        return "yes" if value else "no"
    digits = 0 if field.kind == "int" or field.unit in ("cents", "ms") else 2
    return f"{value:z.{digits}f}{UNIT_SIGNS.get(field.unit, '')}".replace("-", "−")
