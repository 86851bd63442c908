"""`sungrecall refit`."""

from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.options import Settings


def refit(
    manifest: Annotated[Path, typer.Argument(help="A manifest as for batch, with a column of pass or fail.")],
    out: Annotated[Path, typer.Option(help="The profile to write, for use with --profile.")],
    verdict: Annotated[str, typer.Option(help="The column that says pass or fail.")] = "jury",
    grade: Annotated[str | None, typer.Option(help="A column of grades, higher being better, to help ranking.")] = None,
    source: Annotated[str | None, typer.Option(help="Whose takes these are, for each result's provenance.")] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also learn to fail a good take in which one note in six is made wrong.")
    ] = False,
    *,
    settings: Annotated[Settings, {"columns", "target_track"}],
) -> None:
    """Calibrate the overall score on your own graded takes."""
    from scoring.errors import InputError
    from sungrecall.batch.manifest import read_manifest
    from sungrecall.batch.refit import as_toml, calibrate, holds_only_a_calibration, read_takes
    from sungrecall.cli.terminal.progress import progress_bar
    from sungrecall.output import Output

    if out.exists() and not holds_only_a_calibration(out):
        raise InputError(f"{out} holds more than an earlier calibration, and would be lost. Choose another --out.")
    graded = read_manifest(manifest)
    with progress_bar() as progress:
        takes = read_takes(graded, verdict, grade, settings, progress)
    calibration, check = calibrate(takes, source or manifest.name, strict)
    with Output(out.parent, "refit", holds_only_a_calibration) as output:
        output.write(out.name, as_toml(calibration))
        output.publish()

    if left_out := len(graded.rows) - len(takes):
        typer.echo(f"Left out {left_out} rows with no verdict, no singing or a technical fault.", err=True)
    if check:
        ranking = "" if check.spearman is None else f", Spearman {check.spearman:.3f}"
        figures = f"AUC {check.auc:.3f}, balanced accuracy {check.balanced_accuracy:.3f}{ranking}"
        typer.echo(f"On held-out melodies: {figures}")
    else:
        typer.echo("The fit is unchecked: that needs passes of two melodies and fails of two.", err=True)
    typer.echo(f"Fitted on {len(takes)} takes. Score with --profile {out}", err=True)
