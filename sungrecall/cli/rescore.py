"""`sungrecall rescore`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.messages import tell


def rescore(
    data: Annotated[Path, typer.Argument(metavar="DATA_DIR", help="A data folder. Its kiosk or host may be running.")],
) -> None:
    """Give a data folder's takes today's hearing and judging. Earlier results and corrections are kept."""
    from sungrecall.cli.terminal.progress import progress_bar
    from sungrecall.study.store.folder import upgraded_folder
    from sungrecall.study.store.plans import stored_plans
    from sungrecall.study.store.rescoring import Rescorer, outdated_takes

    try:
        with upgraded_folder(data) as folder, progress_bar() as progress:
            with folder.reading() as db:
                plans, outdated = stored_plans(db), outdated_takes(db)
            problems = list(Rescorer(folder, plans, folder.writing).rescore_all(outdated, progress))
    except KeyboardInterrupt:
        tell("Stopped. Run the same command to carry on from here.")
        raise typer.Exit(130) from None
    tell("\n".join([*problems, f"Takes rescored: {len(outdated):,}." if outdated else "Every take is up to date."]))
    raise typer.Exit(1 if problems else 0)
