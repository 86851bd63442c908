"""`sungrecall batch`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.options import JobsOption, Settings
from sungrecall.cli.stopping import tidily_stopped
from sungrecall.messages import tell
from sungrecall.trial.settings import RECORDED

EXTRAS = "More to write"
ERRORS_SHOWN = 10
MANY_OPENINGS = 1 / 3
SourceArgument = Annotated[
    Path, typer.Argument(help="A manifest with the columns target and recall, jsPsych's data, or a folder.")
]
TargetOption = Annotated[
    str | None,
    typer.Option("--target", "--targets", help="One target for every take, or a folder of targets matched by name."),
]
ParticipantOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The manifest's column that says who sang.")
]


def batch(
    source: SourceArgument,
    *,
    out: Annotated[Path, typer.Option(help="The folder for the tables. Run again with the same one to resume.")],
    target: TargetOption = None,
    participant: ParticipantOption = None,
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is there.")
    ] = None,
    reports: Annotated[
        bool, typer.Option("--reports", help="An HTML report for each take, and index.html.", rich_help_panel=EXTRAS)
    ] = False,
    pitch_tracks: Annotated[
        bool, typer.Option("--pitch-tracks", help="Each take's pitch track.", rich_help_panel=EXTRAS)
    ] = False,
    parquet: Annotated[
        bool, typer.Option("--parquet", help="The tables as Parquet too.", rich_help_panel=EXTRAS)
    ] = False,
    settings: Annotated[Settings, RECORDED],
) -> None:
    """Score a whole study into trials.csv and notes.csv. The exit status is 1 if any row failed."""
    from sungrecall.batch.folder import read_folder
    from sungrecall.batch.manifest import open_manifest, warnings_of_ids, with_participant
    from sungrecall.batch.run import Options, run_batch
    from sungrecall.cli.terminal.progress import progress_bar

    opened = nullcontext(read_folder(source, target, out)) if source.is_dir() else open_manifest(source, target)
    options = Options(settings, reports, pitch_tracks, parquet)
    try:
        with tidily_stopped(), opened as listed, progress_bar() as progress:
            manifest = with_participant(listed, participant) if participant else listed
            summary = run_batch(manifest, out, options, jobs=jobs, scheduler=scheduler, progress=progress)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command to carry on from here.")
        raise typer.Exit(130) from None

    tally = summary.tally
    lines = [f"Row {row}: {error}" for row, error in list(summary.errors.items())[:ERRORS_SHOWN]]
    if tally.failed > ERRORS_SHOWN:
        lines.append("The other reasons are in the error column of trials.csv.")
    if tally.flagged:
        lines.append(f"A technical fault spoiled {tally.flagged} of the takes: see the flags column.")
    if tally.openings > MANY_OPENINGS * tally.rows:
        lines.append(
            f"{tally.openings} of the takes are only a part of their melody, and the rest counts as missed. "
            "To score only what was attempted, add --partial."
        )
    lines.append(f"Wrote {out / 'trials.csv'}" + (f" and {out / 'index.html'}" if reports else ""))
    lines.append(
        f"{tally.rows - tally.failed} of {tally.rows} rows scored "
        f"({summary.transcribed} transcribed now, {summary.reused} already done); {tally.failed} failed."
    )
    tell("\n".join([*manifest.remarks, *warnings_of_ids(manifest), *lines]))
    if tally.failed:
        raise typer.Exit(1)
