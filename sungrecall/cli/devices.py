"""`sungrecall devices`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer


def devices(as_json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False) -> None:
    """List the microphones and speakers."""
    from realtime.audio.devices import list_devices

    found = list_devices()
    if as_json:
        typer.echo(
            json.dumps([{key: value for key, value in asdict(each).items() if key != "index"} for each in found])
        )
        return
    for heading, able in (
        ("Microphones (--device)", [(each, each.inputs, each.default_input) for each in found if each.inputs]),
        ("Speakers (--output)", [(each, each.outputs, each.default_output) for each in found if each.outputs]),
    ):
        typer.echo(heading)
        for device, channels, default in able:
            details = f"{device.rate} Hz, {channels} channel{'s' * (channels > 1)}{', the default' * default}"
            typer.echo(f'  "{device.label}"  {details}')
        if not able:
            typer.echo("  None found. Plug one in, and check that the system's sound settings show it.")
