"""`sungrecall transcribe`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.options import (
    DEFAULT_TRACKER_NAME,
    AnySoundOption,
    CrepeSizeOption,
    CrepeWeightsOption,
    JobsOption,
    TrackerOption,
)
from sungrecall.messages import tell


def transcribe(
    audio: Annotated[list[Path], typer.Argument(help="Recordings or pitch tracks.")],
    out: Annotated[Path, typer.Option(help="The folder to write STEM.csv into.")],
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", help="csv (the default), midi, audacity, textgrid, tony or tony-track. May repeat."),
    ] = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each note's confidence to the CSV.")] = False,
    pitch_track: Annotated[bool, typer.Option("--pitch-track", help="Also write STEM.f0.csv.")] = False,
    any_sound: AnySoundOption = False,
    jobs: JobsOption = None,
    tracker: TrackerOption = DEFAULT_TRACKER_NAME,
    crepe_size: CrepeSizeOption = "tiny",
    crepe_weights: CrepeWeightsOption = None,
) -> None:
    """Write the notes of each recording: onset and offset in seconds, and MIDI pitch."""
    from realtime.hearing.trackers.names import choose_tracker
    from sungrecall.batch.transcripts import Transcripts

    choice = choose_tracker(tracker, crepe_size, crepe_weights)
    transcripts = Transcripts(out, tuple(formats or ["csv"]), confidence, pitch_track, choice, any_sound)
    failed = 0
    for transcript in transcripts.run(audio, jobs):
        failed += not transcript.worked
        tell(transcript.message if transcript.worked else f"Error: {transcript.message}")
    if failed:
        if len(audio) > 1:
            tell(f"{failed} of {len(audio)} files failed.")
        raise typer.Exit(2)
