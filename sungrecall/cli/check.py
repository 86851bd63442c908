"""`sungrecall check`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from sungrecall.cli.options import InputOptions


def check(
    inputs: InputOptions,
    min_snr: Annotated[float, typer.Option(help="The signal-to-noise ratio that passes, in dB.")] = 14,
    as_json: Annotated[bool, typer.Option("--json", help="Print the measurements as one JSON object.")] = False,
) -> None:
    """Check the room and the microphone: stay quiet, then hold a note. The exit status is 1 if it fails."""
    from sungrecall.cli.terminal.attempts import ask_check
    from sungrecall.live.room_check import ADVICE

    room = ask_check(inputs.source(), min_snr)
    if as_json:
        typer.echo(json.dumps(asdict(room)))
    else:
        if "no_signal" not in room.problems:
            typer.echo(f"Room noise       {room.noise_db:6.1f} dBFS")
        if room.voice_db is not None:
            typer.echo(f"Voice level      {room.voice_db:6.1f} dBFS, peak {room.peak_db:.1f}")
            typer.echo(f"Clipping         {100 * room.clipped:6.1f} % of samples")
            typer.echo(f"Signal to noise  {room.snr_db:6.1f} dB ({min_snr:g} or more passes)")
        typer.echo("\n".join(["Passed." if room.passed else "Not passed.", *(ADVICE[code] for code in room.problems)]))
    raise typer.Exit(0 if room.passed else 1)
