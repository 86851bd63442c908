"""`sungrecall transcribe`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.options import CrepeSizeOption, CrepeWeightsOption, JobsOption, TrackerOption


def transcribe(
    audio: Annotated[list[Path], typer.Argument(help="Recordings or pitch tracks.")],
    out: Annotated[Path, typer.Option(help="The folder to write STEM.csv into.")],
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", help="csv (the default), midi, audacity, textgrid, tony or tony-track. May repeat."),
    ] = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each note's confidence to the CSV.")] = False,
    pitch_track: Annotated[bool, typer.Option("--pitch-track", help="Also write STEM.f0.csv.")] = False,
    jobs: JobsOption = None,
    tracker: TrackerOption = "swiftf0",
    crepe_size: CrepeSizeOption = "tiny",
    crepe_weights: CrepeWeightsOption = None,
) -> None:
    """Write the notes of each recording: onset and offset in seconds, and MIDI pitch."""
    from realtime.trackers import TrackerChoice
    from sungrecall.transcripts import Transcripts

    choice = TrackerChoice(tracker, crepe_size, crepe_weights)
    failed = 0
    for worked, message in Transcripts(out, tuple(formats or ["csv"]), confidence, pitch_track, choice).run(
        audio, jobs
    ):
        failed += not worked
        typer.echo(message if worked else f"Error: {message}", err=True)
    if failed:
        if len(audio) > 1:
            typer.echo(f"{failed} of {len(audio)} files failed.", err=True)
        raise typer.Exit(2)
