"""`sungrecall certificate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.messages import tell


def certificate(
    names: Annotated[
        list[str], typer.Argument(metavar="ADDRESS...", help="This computer's IP address or name in the classroom.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("certificate"),
) -> None:
    """Make the certificate that a classroom's host needs for HTTPS."""
    from sungrecall.server.host.certificate import CERTIFICATE, KEY, ROOT, write_certificate

    write_certificate(names, out)
    name, listen = (f"[{names[0]}]", "::") if ":" in names[0] else (names[0], "0.0.0.0")
    options = ["--listen", listen, "--address", f"https://{name}:8765"]
    options += ["--cert", str(out / CERTIFICATE), "--key", str(out / KEY)]
    tell(
        f"Install {out / ROOT} on each tablet. It is good only for {', '.join(names)}, and for 13 months.\n"
        "On an iPad or iPhone, also switch it on under Settings > General > About > Certificate Trust Settings.\n"
        f"Keep {out / KEY} to yourself. Then:\n  sungrecall host STUDY.toml {shlex.join(options)}"
    )
