"""`sungrecall export`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.messages import tell


def export(
    data: Annotated[Path, typer.Argument(metavar="DATA_DIR", help="A data folder. Its study may be running.")],
    out: Annotated[Path, typer.Option(help="The folder to write. An earlier export there is replaced.")],
    audio: Annotated[bool, typer.Option(help="Copy the recordings, with a manifest for `batch`.")] = True,
    by_attempt: Annotated[
        bool,
        typer.Option("--by-attempt", help="A row for each attempt, without the spoiled takes that were sung again."),
    ] = False,
    public: Annotated[
        bool, typer.Option("--public", help="For an archive: new IDs, and no voices, dates, free text or file names.")
    ] = False,
) -> None:
    """Write a data folder as tables, with its recordings."""
    from sungrecall.cli.terminal.progress import progress_bar
    from sungrecall.study.export.folder import export_folder
    from sungrecall.study.export.public import export_for_archive
    from sungrecall.study.store.folder import open_folder

    with progress_bar() as progress:
        if public:
            tally = export_for_archive(open_folder(data), out, progress, by_attempt=by_attempt)
        else:
            tally = export_folder(open_folder(data), out, audio=audio, by_attempt=by_attempt, progress=progress)
    spoiled = tally.failed + tally.flagged
    tell(f"Exported to {out}. Takes: {tally.rows:,}, of which spoiled: {spoiled:,}.")
