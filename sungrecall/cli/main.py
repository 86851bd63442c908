"""The `sungrecall` command."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from scoring.errors import InputError
from sungrecall.cli.analyse import analyse
from sungrecall.cli.batch import batch
from sungrecall.cli.calibrate import calibrate
from sungrecall.cli.certificate import certificate
from sungrecall.cli.check import check
from sungrecall.cli.demo import demo
from sungrecall.cli.devices import devices
from sungrecall.cli.export import export
from sungrecall.cli.host import host
from sungrecall.cli.import_takes import import_takes
from sungrecall.cli.kiosk import kiosk
from sungrecall.cli.live import live
from sungrecall.cli.options import with_option_groups
from sungrecall.cli.refit import refit
from sungrecall.cli.rescore import rescore
from sungrecall.cli.review import review
from sungrecall.cli.score import score
from sungrecall.cli.split import split
from sungrecall.cli.studio import studio
from sungrecall.cli.transcribe import transcribe
from sungrecall.cli.vocal_range import vocal_range
from sungrecall.messages import explain_failure, tell, without_controls
from sungrecall.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

SINGING, STUDIES = (
    (demo, studio, live, score, transcribe, batch, split),
    (kiosk, host, review, export, rescore, analyse),
)
for command in (*SINGING, *STUDIES, devices, check, calibrate, certificate, refit):
    app.command()(with_option_groups(command))
app.command("import")(with_option_groups(import_takes))
app.command("range")(with_option_groups(vocal_range))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"sungrecall {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Score a sung recall of a melody, live or from recordings."""


def main() -> None:
    # Our matrices are small: extra threads would only spin, and starve the other jobs.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows code page lacks most of the world's letters
    warnings.formatwarning = lambda message, *_: f"Warning: {without_controls(str(message))}\n"
    try:
        app(prog_name="sungrecall")
    except (InputError, OSError) as error:
        tell(f"Error: {explain_failure(error) if isinstance(error, OSError) else error}")
        sys.exit(2)
