"""Options of the commands that use a microphone."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoring.errors import InputError

if TYPE_CHECKING:
    from realtime.audio.sources import Source

_DEVICES = "Devices"

DeviceOption = Annotated[
    str | None, typer.Option(help="The microphone, as `sungrecall devices` names it.", rich_help_panel=_DEVICES)
]
OutputOption = Annotated[str | None, typer.Option(help="The speaker or headphones.", rich_help_panel=_DEVICES)]
ChannelsOption = Annotated[
    int | None, typer.Option(min=1, max=32, help="Inputs to record. The default is up to 8.", rich_help_panel=_DEVICES)
]
InputOption = Annotated[
    Path | None,
    typer.Option("--input", help="Replay a recording in place of the microphone.", rich_help_panel=_DEVICES),
]
FastOption = Annotated[
    bool, typer.Option("--fast", help="Replay it at once, and not at its natural pace.", rich_help_panel=_DEVICES)
]


def choose_source(
    recording: Path | None, fast: bool, device: str | None, channels: int | None, output: str | None = None
) -> "Source":
    from sungrecall.live.microphone import Microphone
    from sungrecall.live.replay import Replay

    if recording and (device or output or channels):
        raise InputError(
            "--input takes the place of the sound devices, so leave out --device, --output and --channels."
        )
    if fast and not recording:
        raise InputError("--fast is for a recording: add --input FILE.")
    return Replay(recording, fast) if recording else Microphone(device, output, channels)
