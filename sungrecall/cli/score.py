"""`sungrecall score`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

TAKE, RULES = "How the take was sung (overrules the JSON file beside it)", "Tolerances (overrule the profile)"


def score(
    target: Annotated[str, typer.Argument(help='A note, MIDI or notation file, a built-in name, or "C4 D4 E4:2".')],
    recall: Annotated[Path, typer.Argument(help="A recording, a pitch track or a note file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every field as one JSON object.")] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    profile: str = "standard",
    matching: str | None = None,
    start: Annotated[float | None, typer.Option(help="Score the recall from this time, in seconds.")] = None,
    end: Annotated[float | None, typer.Option(help="Score the recall up to this time, in seconds.")] = None,
    columns: str | None = None,
    track: str | None = None,
    transpose: Annotated[
        float | None, typer.Option(help="Semitones added to the target when it was played.", rich_help_panel=TAKE)
    ] = None,
    mode: Annotated[
        Literal["recall", "along", "long_note"] | None,
        typer.Option(help="After the target, along with it, or one held note.", rich_help_panel=TAKE),
    ] = None,
    latency: Annotated[
        float | None, typer.Option(help="Seconds of device delay to take off the sung times.", rich_help_panel=TAKE)
    ] = None,
    onset_tolerance: Annotated[float | None, typer.Option(help="In seconds.", rich_help_panel=RULES)] = None,
    offset_tolerance: Annotated[float | None, typer.Option(help="In seconds, at least.", rich_help_panel=RULES)] = None,
    offset_ratio: Annotated[
        float | None, typer.Option(help="Offset tolerance as a share of the note's duration.", rich_help_panel=RULES)
    ] = None,
    pitch_tolerance: Annotated[float | None, typer.Option(help="In cents.", rich_help_panel=RULES)] = None,
    timing_tolerance: Annotated[
        float | None, typer.Option(help="Seconds before a note is called early or late.", rich_help_panel=RULES)
    ] = None,
    tracker: str = "swiftf0",
) -> None:
    """Score a recall against a target, and say what went wrong."""
    from sungrecall import api
    from sungrecall.summary import headline_scores

    result = api.score(
        target,
        recall,
        profile,
        transpose=transpose,
        mode=mode,
        latency=latency,
        start=start,
        end=end,
        columns=columns,
        track=track,
        tracker=tracker,
        matching=matching,
        onset_tolerance=onset_tolerance,
        offset_tolerance=offset_tolerance,
        offset_ratio=offset_ratio,
        pitch_tolerance=pitch_tolerance,
        timing_tolerance=timing_tolerance,
    )
    if as_json:
        typer.echo(json.dumps(result.to_dict(), allow_nan=False))
    else:
        typer.echo("\n".join([result.summary(), *headline_scores(result)]))
    if report:
        from sungrecall.report.page import write_report

        recorded = result.heard.provenance["tracker"] is not None
        write_report(result, report, audio=recall if recorded else None, start=start, end=end)
        typer.echo(f"Wrote {report}", err=True)
