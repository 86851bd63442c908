"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_TRACKER_NAME = "sungrecall"
"""The engine's `DEFAULT_TRACKER.name`, which can't be imported here: `--help` would wait for numpy."""
_TRACKING, _PART = "Pitch tracking", "Part of the target"
_TRACKER = typer.Option(help="sungrecall (the default), swiftf0, crepe or pyin.", rich_help_panel=_TRACKING)

TargetArgument = Annotated[
    str, typer.Argument(help='A note, MIDI or notation file, a built-in name such as lick, or notes: "C4 D4 E4:2".')
]
ProfileOption = Annotated[str, typer.Option(help="standard, vignette, musicassessr, or a TOML file of your own.")]
MatchingOption = Annotated[str | None, typer.Option(help="How the ±50 ms rules pair notes: one-to-one or first-match.")]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        help="The layout of note files without a known header: midi, hz, tony, sonic-annotator, midi-toolbox, "
        "or column names."
    ),
]
TrackOption = Annotated[
    str | None, typer.Option(help="The target's MIDI track, part, Praat tier or MATLAB variable, by number or name.")
]
AnySoundOption = Annotated[
    bool, typer.Option("--any-sound", help="Keep every pitched sound, not only singing: for a recall that is played.")
]
PartialOption = Annotated[
    bool, typer.Option("--partial", help="Score only the stretch that was attempted.", rich_help_panel=_PART)
]
FromNoteOption = Annotated[
    int | None, typer.Option(help="The first note to be sung, counted from 1.", rich_help_panel=_PART)
]
ToNoteOption = Annotated[int | None, typer.Option(help="The last note to be sung.", rich_help_panel=_PART)]
JobsOption = Annotated[int | None, typer.Option(min=1, help="Processes to use. The default is one for each core.")]
TrackerOption = Annotated[str, _TRACKER]
OptionalTrackerOption = Annotated[str | None, _TRACKER]
CrepeSizeOption = Annotated[str, typer.Option(help="tiny, small, medium, large or full.", rich_help_panel=_TRACKING)]
CrepeWeightsOption = Annotated[
    Path | None,
    typer.Option(help="A folder with model-SIZE.h5.", envvar="SUNGRECALL_CREPE_WEIGHTS", rich_help_panel=_TRACKING),
]
