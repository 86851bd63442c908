"""`sungrecall score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from scoring.errors import InputError
from sungrecall.cli.options import Settings, TargetArgument
from sungrecall.messages import tell
from sungrecall.trial.settings import RECORDED


def score(
    target: TargetArgument,
    recall: Annotated[
        Path | None,
        typer.Argument(
            help="A recording, a pitch track or a note file. One that was saved with its target can stand alone."
        ),
    ] = None,
    *,
    as_json: Annotated[bool, typer.Option("--json", help="Print every field as one JSON object.")] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    settings: Annotated[Settings, RECORDED],
) -> None:
    """Score a recall against a target, and say what went wrong. Options overrule what a take was saved with."""
    from sungrecall import api
    from sungrecall.formats.targets import names_file, target_name
    from sungrecall.report.page import report_html, write_report
    from sungrecall.report.summary import headline_scores
    from sungrecall.report.titles import take_title
    from sungrecall.trial.declare import saved_with

    if recall is None:
        recall, saved = Path(target), saved_with(target) if names_file(target) else {}
        if not saved.get("target"):
            raise InputError(f"Give a target and then a recall: {target} is no take that was saved with its target.")
        result, target = api.score(saved["target"], recall, **settings), saved.get("melody") or "its target"
    else:
        result = api.score(target, recall, **settings)
    if as_json:
        typer.echo(json.dumps(result.to_dict(), allow_nan=False))
    else:
        typer.echo("\n".join([result.summary(), *headline_scores(result)]))
    if report:
        name = Path(*recall.absolute().parts[-2:])
        title = take_title(name, target_name(target), result.trial.start, result.trial.end)
        write_report(report_html(result, recall, title=title), report)
        tell(f"Wrote {report}")
