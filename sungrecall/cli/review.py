"""`sungrecall review`."""

import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.host import NetworkOptions
from sungrecall.cli.kiosk import PasscodeOption, passcode_line
from sungrecall.messages import tell


def review(
    data: Annotated[Path, typer.Argument(metavar="DATA_DIR", help="A data folder of any kind.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    passcode: PasscodeOption = None,
    browser: Annotated[bool, typer.Option(help="Open the pages.")] = True,
    *,
    outside: NetworkOptions,
) -> None:
    """Check, correct, rate and analyse a data folder's takes, in a browser. --address lets raters in from afar."""
    from sungrecall.server.app import listen
    from sungrecall.server.experimenter.passcode import settle_passcode
    from sungrecall.server.host.network import checked_network
    from sungrecall.server.host.server import beside
    from sungrecall.server.kiosk.browser import has_screen
    from sungrecall.server.review import raters_server, review_server
    from sungrecall.study.running import open_for_review
    from sungrecall.study.store.folder import claim_folder, open_folder

    network = checked_network(outside.listen, outside.address, outside.cert, outside.key, outside.proxy)
    with ExitStack() as running:
        folder = running.enter_context(claim_folder(open_folder(data).path))
        study, lines = open_for_review(folder), []
        if network.origin:
            public = running.enter_context(listen(port, network.listen))
            running.enter_context(beside(raters_server(study, network, public.getsockname()[1]), public))
            lines.append(f"  Raters:        {network.origin}/rate, each by their own link")
            port = port and port + 1
        listener = running.enter_context(listen(port))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/experimenter"
        lines += [f"  Experimenter:  {address}", f"  Passcode:      {passcode_line(settle_passcode(folder, passcode))}"]
        tell("\n".join([study.study.title, *lines, "Ctrl-C stops it."]))
        if browser and has_screen():
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            review_server(study, listener.getsockname()[1], network.origin).run([listener])
