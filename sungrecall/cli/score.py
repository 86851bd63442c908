"""`sungrecall score`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from sungrecall.cli.options import (
    DEFAULT_TRACKER_NAME,
    AnySoundOption,
    ColumnsOption,
    CrepeSizeOption,
    CrepeWeightsOption,
    FromNoteOption,
    MatchingOption,
    PartialOption,
    ProfileOption,
    TargetArgument,
    ToNoteOption,
    TrackerOption,
    TrackOption,
)
from sungrecall.messages import tell

TAKE, RULES = "How the take was sung (overrules the JSON file beside it)", "Tolerances (overrule the profile)"


def score(
    target: TargetArgument,
    recall: Annotated[Path, typer.Argument(help="A recording, a pitch track or a note file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every field as one JSON object.")] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    profile: ProfileOption = "standard",
    matching: MatchingOption = None,
    start: Annotated[float | None, typer.Option(help="Score the recall from this time, in seconds.")] = None,
    end: Annotated[float | None, typer.Option(help="Score the recall up to this time, in seconds.")] = None,
    columns: ColumnsOption = None,
    track: TrackOption = None,
    any_sound: AnySoundOption = False,
    partial: PartialOption = False,
    from_note: FromNoteOption = None,
    to_note: ToNoteOption = None,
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
    tracker: TrackerOption = DEFAULT_TRACKER_NAME,
    crepe_size: CrepeSizeOption = "tiny",
    crepe_weights: CrepeWeightsOption = None,
) -> None:
    """Score a recall against a target, and say what went wrong."""
    from realtime.hearing.trackers.names import choose_tracker
    from sungrecall import api
    from sungrecall.report.summary import headline_scores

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
        tracker=choose_tracker(tracker, crepe_size, crepe_weights),
        any_sound=any_sound,
        from_note=from_note,
        to_note=to_note,
        allow_partial=partial or None,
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
        from sungrecall.formats.targets import target_name
        from sungrecall.report.page import report_html, write_report
        from sungrecall.report.titles import take_title

        title = take_title(Path(*recall.absolute().parts[-2:]), target_name(target), start, end)
        write_report(report_html(result, recall, start=start, end=end, title=title), report)
        tell(f"Wrote {report}")
