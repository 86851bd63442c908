"""`sungrecall range`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from sungrecall.cli.options import InputOptions


def vocal_range(
    inputs: InputOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print the range as one JSON object.")] = False,
) -> None:
    """Find your comfortable range: hold a low note, then a high one."""
    from sungrecall.cli.terminal.attempts import ask_range

    found = ask_range(inputs.source())
    if as_json:
        typer.echo(json.dumps(asdict(found) | {"range": str(found)}))
    else:
        typer.echo(f"Your comfortable range is {found}: {round(found.high) - round(found.low)} semitones.")
        typer.echo(f"To move a melody into it: sungrecall live TARGET --range {found}")
