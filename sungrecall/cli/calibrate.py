"""`sungrecall calibrate`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from sungrecall.cli.options import ChannelsOption, DeviceOption, OutputOption


def calibrate(
    as_json: Annotated[bool, typer.Option("--json", help="Print the measurement as one JSON object.")] = False,
    device: DeviceOption = None,
    output: OutputOption = None,
    channels: ChannelsOption = None,
) -> None:
    """Measure the delay from the headphones to the microphone, and remember it for `live --along`."""
    from realtime.audio.round_trip import measure_round_trip
    from sungrecall.live.microphone import Microphone
    from sungrecall.live.round_trips import remember

    typer.echo("Hold the headphones against the microphone and keep quiet for ten seconds.", err=True)
    trip = measure_round_trip(Microphone(device, output, channels))
    remember(trip)
    if as_json:
        typer.echo(json.dumps(asdict(trip)))
    else:
        typer.echo(f"The round trip is {1000 * trip.latency:.1f} ms, steady to {1000 * trip.spread:.1f} ms.")
        typer.echo(
            f"It is remembered for the speaker {trip.device['output']!r} with the microphone {trip.device['input']!r}."
        )
