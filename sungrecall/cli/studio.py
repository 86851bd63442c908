"""`sungrecall studio`."""

import gc
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.host import NetworkOptions
from sungrecall.messages import tell


def studio(
    data: Annotated[Path, typer.Option(help="The folder that keeps the pupils and their takes.")] = Path("studio-data"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    *,
    outside: NetworkOptions,
) -> None:
    """Teach a lesson in the browser. --address lets a tablet in."""
    from sungrecall.server.app import listen
    from sungrecall.server.host.network import checked_network
    from sungrecall.server.kiosk.browser import has_screen
    from sungrecall.server.studio.server import studio_key, studio_server
    from sungrecall.study.store.folder import claim_folder

    network = checked_network(outside.listen, outside.address, outside.cert, outside.key, outside.proxy)
    with claim_folder(data) as folder, listen(port, network.listen) as listener:
        bound = listener.getsockname()[1]
        key = studio_key(folder)
        server = studio_server(folder, network, bound, key)
        link = f"{network.origin or f'http://127.0.0.1:{bound}'}/#key={key}"
        tell(f"The studio:  {link}\nData:        {folder.path.resolve()}\nCtrl-C stops it.")
        if browser and has_screen():
            webbrowser.open(link)
        gc.freeze()  # looking through all that was imported would hold up a verdict
        with suppress(KeyboardInterrupt):
            server.run([listener])
