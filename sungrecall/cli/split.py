"""`sungrecall split`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sungrecall.cli.stopping import tidily_stopped
from sungrecall.messages import first_few, tell

if TYPE_CHECKING:
    from sungrecall.batch.split.run import Session

MOST_NAMED = 12


class ModelKind(StrEnum):
    PLAYED = "played"
    SUNG = "sung"


def split(
    recording: Annotated[
        Path, typer.Argument(help="A session's recording or video, or a folder with one for each person.")
    ],
    *,
    targets: Annotated[Path, typer.Option(help="The folder of melodies that may have been asked for.")],
    out: Annotated[Path, typer.Option(help="The folder for manifest.csv, the labels and the page.")],
    stimuli: Annotated[
        Path | None, typer.Option(help="The recordings that were played, named after their targets.")
    ] = None,
    model: Annotated[
        ModelKind, typer.Option(case_sensitive=False, help="Without --stimuli: on an instrument, or sung by a person.")
    ] = ModelKind.PLAYED,
    labels: Annotated[
        Path | None, typer.Option(help="Corrected labels or a TextGrid, or a folder of them, if they are not in --out.")
    ] = None,
    audio_track: Annotated[int | None, typer.Option(min=1, help="Of a video that has several.")] = None,
) -> None:
    """Find the trials in a long recording, and write a manifest of them."""
    from sungrecall.batch.split.materials import read_materials
    from sungrecall.batch.split.run import MANIFEST, Splitter
    from sungrecall.cli.terminal.progress import progress_bar

    with tidily_stopped(), progress_bar() as progress:
        materials = read_materials(targets, stimuli, "sung" if model is ModelKind.SUNG else "played", out)
        sessions, problems = Splitter(materials, out, labels, audio_track).run(recording, progress)
    lines = [line for session in sessions for line in _summary(session, materials.names, out)]
    if materials.model == "played" and any(map(_is_mostly_unplaced, sessions)):
        lines.append("Most of it could not be placed. If the models were sung, add --model sung or --stimuli.")
    tell("\n".join([*lines, *(f"Error: {problem}" for problem in problems), f"Wrote {out / MANIFEST}"]))
    if problems:
        raise typer.Exit(1)


def _summary(session: "Session", targets: list[str], out: Path) -> list[str]:
    from sungrecall.batch.split.cuts import clock, trials_of

    trials = trials_of(session.cuts)
    doubtful = sum(any(cut.doubt for cut in (*trial.models, *trial.answers)) for trial in trials)
    counts = f"trials: {len(trials)}, answers: {sum(len(trial.answers) for trial in trials)}, doubtful: {doubtful}"
    lines = [f"{session.recording}: {counts}. Check them in {out / session.name}.html"]
    if session.corrected_in:
        lines.append(f"  The cuts are the corrected ones of {session.corrected_in}.")
    if unplaced := [f"{clock(cut.start)}-{clock(cut.end)}" for cut in session.cuts if cut.role == "unplaced"]:
        lines.append(f"  Not placed: {first_few(unplaced, MOST_NAMED)}.")
    if unheard := sorted(set(targets) - {trial.target for trial in trials}):
        lines.append(f"  Targets not found: {first_few(unheard, MOST_NAMED)}.")
    return lines


def _is_mostly_unplaced(session: "Session") -> bool:
    return sum(cut.role == "unplaced" for cut in session.cuts) > len(session.cuts) / 2
