"""`sungrecall transcribe`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.options import JobsOption, Settings
from sungrecall.cli.stopping import tidily_stopped
from sungrecall.messages import tell
from sungrecall.trial.settings import TRANSCRIBED


def transcribe(
    audio: Annotated[list[Path], typer.Argument(help="Recordings or pitch tracks.")],
    *,
    out: Annotated[Path, typer.Option(help="The folder to write STEM.csv into.")],
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", help="csv (the default), midi, audacity, textgrid, tony or tony-track. May repeat."),
    ] = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each note's confidence to the CSV.")] = False,
    pitch_track: Annotated[bool, typer.Option("--pitch-track", help="Also write STEM.f0.csv.")] = False,
    jobs: JobsOption = None,
    settings: Annotated[Settings, TRANSCRIBED - {"start", "end"}],
) -> None:
    """Write the notes of each recording: onset and offset in seconds, and MIDI pitch."""
    from sungrecall.batch.transcripts import Transcripts

    transcripts = Transcripts(out, tuple(formats or ["csv"]), confidence, pitch_track, settings)
    failed = 0
    with tidily_stopped():
        for transcript in transcripts.run(audio, jobs):
            failed += not transcript.worked
            tell(transcript.message if transcript.worked else f"Error: {transcript.message}")
    if failed:
        if len(audio) > 1:
            tell(f"{failed} of {len(audio)} files failed.")
        raise typer.Exit(2)
