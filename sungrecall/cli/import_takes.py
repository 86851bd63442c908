"""`sungrecall import`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.batch import ERRORS_SHOWN, ParticipantOption, SourceArgument, TargetOption
from sungrecall.cli.options import JobsOption, Settings
from sungrecall.cli.stopping import tidily_stopped
from sungrecall.messages import tell
from sungrecall.trial.settings import RECORDED


def import_takes(
    source: SourceArgument,
    *,
    data: Annotated[Path, typer.Option(help="The data folder. It is made if it is not there.")],
    target: TargetOption = None,
    participant: ParticipantOption = None,
    jobs: JobsOption = None,
    settings: Annotated[Settings, RECORDED],
) -> None:
    """Put recordings into a data folder, to check, rate and export. The exit status is 1 if any row failed."""
    from sungrecall.batch.folder import read_folder
    from sungrecall.batch.manifest import open_manifest, warnings_of_ids, with_participant
    from sungrecall.cli.terminal.progress import progress_bar
    from sungrecall.study.importing.run import import_manifest
    from sungrecall.tables.trials import participant_column
    from sungrecall.workers import usable_cores

    opened = nullcontext(read_folder(source, target, data)) if source.is_dir() else open_manifest(source, target)
    try:
        with tidily_stopped(), opened as listed, progress_bar() as progress:
            manifest = with_participant(listed, participant) if participant else listed
            summary = import_manifest(manifest, data, settings, jobs or usable_cores(), progress)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command to carry on from here.")
        raise typer.Exit(130) from None

    lines = [*manifest.remarks, *warnings_of_ids(manifest)]
    if not participant_column(manifest.columns):
        lines.append("No column says who sang, so a take that was saved with no name is under `unnamed`.")
    lines += [f"Row {row}: {error}" for row, error in sorted(summary.errors.items())[:ERRORS_SHOWN]]
    if summary.replaced:
        lines.append(f"{summary.replaced:,} earlier takes of these recordings were replaced. They stay, as excluded.")
    lines.append(f"Takes added: {summary.added:,}; already there: {summary.known:,}; failed: {len(summary.errors):,}.")
    tell("\n".join(lines + [f"To check them: sungrecall review {data}"] * bool(summary.added)))
    if summary.errors:
        raise typer.Exit(1)
