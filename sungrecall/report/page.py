"""One take's report: a single HTML file that needs no network."""

import html
import json
import math
from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.errors import InputError
from sungrecall.fields import FIELDS, Field
from sungrecall.flags import explain, technical_faults
from sungrecall.formats.kinds import is_recording
from sungrecall.output import Output, begins_like
from sungrecall.report.roll import frame_for, lay_out_roll
from sungrecall.report.scene import LOOKS, shown_target
from sungrecall.report.sheet import engrave_result
from sungrecall.report.sound import audio_address
from sungrecall.report.summary import cautions, summarise
from sungrecall.result import Result

PARTS = {"pitch_score": "Pitch", "rhythm_score": "Rhythm", "completeness_score": "Completeness", "opti3": "Similarity"}
UNIT_SIGNS = {"cents": "¢", "cents/second": "¢/s", "seconds": " s", "ms": " ms", "Hz": " Hz"}


@cache
def templates() -> Environment:
    loader = PackageLoader("sungrecall.report")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def report_html(
    result: Result,
    audio: Path | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
    title: str = "Sung recall",
) -> str:
    """The page. `audio` is the file that was scored, and `start` and `end` the stretch of it."""
    recording = unplayable = None
    if audio is not None and is_recording(audio):
        try:
            recording = audio_address(audio, start, end)
        except InputError as error:
            unplayable = str(error)
    flags, faults = cautions(result), [explain(flag) for flag in technical_faults(result.flags)]
    sentences = [sentence for sentence in summarise(result) if sentence not in flags]
    counts = Counter([note.verdict for note in result.diagnosis.notes] + ["missed"] * len(result.missed))
    frame, shown = frame_for(result), shown_target(result)
    return (
        templates()
        .get_template("report.html")
        .render(
            result=result,
            title=title,
            overall=rounded_down(result.overall),
            sentences=sentences[1:],
            flags=[(text, text in faults) for text in flags],
            parts=[(label, FIELDS[name], result.scores[name]) for name, label in PARTS.items()],
            legend=[(verdict, look, counts[verdict]) for verdict, look in LOOKS.items()],
            roll=lay_out_roll(result),
            shown=shown,
            sheet=engrave_result(result),
            groups=_score_groups(result),
            provenance=json.dumps(result.provenance, indent=2, ensure_ascii=False),
            recording=recording,
            unplayable=unplayable,
            playback={
                "start": frame.start,
                "end": frame.end,
                "scale": frame.scale,
                "firstTarget": shown.start,
                "target": result.target[shown].round(4).tolist(),
                "placed": result.placed_target[shown].round(4).tolist(),
                "sung": result.heard.notes.round(4).tolist(),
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
    height = round(frame_for(result).height) + 640
    page = html.escape(report_html(result))
    return f'<iframe title="Sung recall" style="width:100%;height:{height}px;border:0" srcdoc="{page}"></iframe>'


def rounded_down(overall: float | None) -> str:
    """So that a fail never shows the pass mark."""
    return "–" if overall is None else f"{math.floor(100 * overall + 1e-9) / 100:.2f}"


def _score_groups(result: Result) -> list[tuple[str, list[tuple[Field, str]]]]:
    groups = [(group, list(fields)) for group, fields in groupby(FIELDS.values(), lambda field: field.group)]
    return [
        (group, [(field, _shown(field, result.scores[field.name])) for field in fields])
        for group, fields in groups
        if any(result.scores[field.name] is not None for field in fields)
    ]


def _shown(field: Field, value: Any) -> str:
    if value is None or field.name == "overall":
        return rounded_down(value)
    if field.kind == "bool":
        return "yes" if value else "no"
    digits = 0 if field.kind == "int" or field.unit in ("cents", "ms") else 2
    return f"{value:z.{digits}f}{UNIT_SIGNS.get(field.unit, '')}".replace("-", "−")
