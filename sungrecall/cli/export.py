"""`sungrecall export`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.messages import tell


def export(
    data: Annotated[Path, typer.Argument(metavar="DATA_DIR", help="A kiosk's data folder. The kiosk may be running.")],
    out: Annotated[Path, typer.Option(help="The folder to write. An earlier export there is replaced.")],
    audio: Annotated[bool, typer.Option(help="Copy the recordings, with a manifest for `batch`.")] = True,
    by_attempt: Annotated[
        bool,
        typer.Option("--by-attempt", help="A row for each attempt, without the spoiled takes that were sung again."),
    ] = False,
) -> None:
    """Write a kiosk's data as tables, with its recordings."""
    from sungrecall.cli.terminal.progress import progress_bar
    from sungrecall.study.export.folder import export_folder
    from sungrecall.study.store.folder import open_folder

    with progress_bar() as progress:
        tally = export_folder(open_folder(data), out, audio=audio, by_attempt=by_attempt, progress=progress)
    spoiled = tally.failed + tally.flagged
    tell(f"Exported to {out}. Takes: {tally.rows:,}, of which spoiled: {spoiled:,}.")
